//! Lending a subscription's login to an agent. The agent gets a copy in a home of its own. A refresh ends the
//! old tokens, so while it runs, new ones are carried both ways between the copy and the user's file.

// Trusted path: the login file is the user's own.
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use mendgate_files::{Folder, read_trusted};
use serde::Deserialize;
use serde_json::{Value, json};

const MAX_BYTES: usize = 1 << 20;
const POLL: Duration = Duration::from_millis(100);

/// Where an agent keeps its login.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LoginFile {
    /// From the home folder.
    folder: String,
    /// A variable that names another folder.
    moved_by: Option<String>,
    file: String,
    /// The one key of the file that the agent needs.
    part: Option<String>,
    /// JSON pointers to what a refresh changes. Nothing else is written back.
    #[serde(default)]
    refreshed: Vec<String>,
}

impl LoginFile {
    pub fn in_home(&self) -> String {
        format!("{}/{}", self.folder, self.file)
    }

    /// The user's login, if there is one.
    pub fn find(&self) -> Option<Login> {
        let moved = self.moved_by.as_ref().and_then(std::env::var_os).map(PathBuf::from);
        let usual = std::env::home_dir().map(|home| home.join(&self.folder));
        let folder = moved.into_iter().chain(usual).find(|folder| folder.is_absolute())?;
        let login = Login { path: folder.join(&self.file).canonicalize().ok()?, format: self.clone() };
        login.share(&login.read().ok()?).map(|_| login)
    }
}

pub(super) struct Login {
    /// Free of links, so that replacing the file keeps a link to it whole.
    pub path: PathBuf,
    format: LoginFile,
}

impl Login {
    fn read(&self) -> io::Result<Value> {
        Ok(serde_json::from_str(&mendgate_diff::decode_text(&read_trusted(&self.path, MAX_BYTES)?))?)
    }

    /// What the agent gets of the user's file.
    fn share(&self, whole: &Value) -> Option<Value> {
        match &self.format.part {
            Some(part) => Some(json!({ part: whole.get(part)? })),
            None => Some(whole.clone()),
        }
    }

    pub fn secrets(&self) -> Vec<String> {
        let mut secrets = Vec::new();
        self.read().iter().for_each(|whole| collect_secrets(whole, &mut secrets));
        secrets
    }

    /// Puts a copy into `home`.
    pub fn lend<'a>(&'a self, home: &'a Folder) -> io::Result<SharedLogin<'a>> {
        let mut shared =
            SharedLogin { login: self, home, agreed: Value::Null, secrets: Vec::new(), failure: None };
        home.make_folder(&self.format.folder)?;
        shared.pull(&self.read()?)?;
        Ok(shared)
    }
}

pub(super) struct SharedLogin<'a> {
    login: &'a Login,
    home: &'a Folder,
    /// What the copy and the user's file last had in common.
    agreed: Value,
    /// Every token that the agent has held.
    pub secrets: Vec<String>,
    /// Why new tokens have not reached the user's file.
    pub failure: Option<io::Error>,
}

impl SharedLogin<'_> {
    /// Keeps the two files in step during `work`, so that a run that is killed loses no refresh either.
    pub fn during<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (running, ended) = mpsc::channel::<()>();
        let result = std::thread::scope(|scope| {
            let shared = &mut *self;
            // Without the thread, the last step below still saves the tokens.
            let _ = std::thread::Builder::new().spawn_scoped(scope, move || {
                while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                    shared.step();
                }
            });
            let _running = running;
            work()
        });
        self.step();
        result
    }

    fn step(&mut self) {
        // A copy that is half written does not parse. It is read again at the next poll.
        let copy = self.copy().unwrap_or_default();
        let new = self.refreshed_in(&copy);
        if new.is_empty() {
            // A file that cannot be read now holds nothing new for the agent.
            let _ = self.login.read().and_then(|whole| self.pull(&whole));
        } else {
            collect_secrets(&copy, &mut self.secrets);
            self.failure = self.push(new).err();
        }
    }

    /// Reads the agent's copy, which the agent could have made a pipe, a link or huge.
    fn copy(&self) -> io::Result<Value> {
        Ok(serde_json::from_slice(&self.home.read(self.login.format.in_home(), MAX_BYTES)?)?)
    }

    /// The fields that the agent has refreshed in its copy. If a token is gone or empty, the agent logged out
    /// or the copy is damaged, and nothing is taken from it. Other fields, such as times, may come and go.
    fn refreshed_in(&self, copy: &Value) -> Vec<(String, Value)> {
        let mut new = Vec::new();
        for pointer in &self.login.format.refreshed {
            let [old, now] = [&self.agreed, copy].map(|file| file.pointer(pointer).unwrap_or(&Value::Null));
            let is_token = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
            if is_token(old) && !is_token(now) {
                return Vec::new();
            }
            if old != now && (is_token(now) || now.is_number()) {
                new.push((pointer.clone(), now.clone()));
            }
        }
        new
    }

    fn pull(&mut self, whole: &Value) -> io::Result<()> {
        let Some(share) = self.login.share(whole).filter(|share| *share != self.agreed) else {
            return Ok(());
        };
        collect_secrets(&share, &mut self.secrets);
        self.home.replace(self.login.format.in_home(), share.to_string())?;
        self.agreed = share;
        Ok(())
    }

    fn push(&mut self, new: Vec<(String, Value)>) -> io::Result<()> {
        let folder = self.login.path.parent().unwrap_or(Path::new("/"));
        // The file is replaced, so runs take turns on its folder. Where that cannot be locked, saving the
        // tokens matters more than the moment in which two could clash.
        let turn = File::open(folder)?;
        let _ = turn.lock();
        let mut whole = match self.login.read() {
            // The user logged out.
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            read => read?,
        };
        let is_as_lent = |pointer: &String| whole.pointer(pointer) == self.agreed.pointer(pointer);
        if !self.login.format.refreshed.iter().all(is_as_lent) {
            // Another run or the user's own agent came first, or the user logged in anew.
            return self.pull(&whole);
        }
        let mut agreed = self.agreed.clone();
        for (pointer, value) in new {
            let (parent, name) = pointer.rsplit_once('/').unwrap_or_default();
            let parents = whole.pointer_mut(parent).into_iter().chain(agreed.pointer_mut(parent));
            for fields in parents.filter_map(Value::as_object_mut) {
                fields.insert(name.to_owned(), value.clone());
            }
        }
        replace(&self.login.path, folder, &serde_json::to_vec_pretty(&whole)?)?;
        self.agreed = agreed;
        Ok(())
    }
}

fn replace(path: &Path, folder: &Path, bytes: &[u8]) -> io::Result<()> {
    let whole = || {
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(bytes)?;
        let file = draft.as_file();
        let old = fs::metadata(path)?;
        file.set_permissions(old.permissions())?;
        #[cfg(unix)]
        {
            // Under sudo the new file would belong to root, so it is given the old one's owner.
            use std::os::unix::fs::{MetadataExt, fchown};
            fchown(file, Some(old.uid()), None)?;
        }
        file.sync_all()?;
        draft.persist(path).map(drop).map_err(|error| error.error)
    };
    whole().or_else(|error: io::Error| match error.kind() {
        // A file that is mounted into a container cannot be replaced.
        io::ErrorKind::ResourceBusy | io::ErrorKind::PermissionDenied => fs::write(path, bytes),
        _ => Err(error),
    })
}

fn collect_secrets(value: &Value, secrets: &mut Vec<String>) {
    /// An agent that rewrites its copy without end must not fill the host's memory.
    const MOST: usize = 256;
    for (name, value) in value.as_object().into_iter().flatten() {
        let is_secret = ["token", "key", "secret"].iter().any(|word| name.to_lowercase().ends_with(word));
        match value {
            Value::String(text) if is_secret && secrets.len() < MOST && !secrets.contains(text) => {
                secrets.push(text.clone());
            }
            _ => collect_secrets(value, secrets),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COPY: &str = ".agent/auth.json";

    fn tokens(token: &str) -> Value {
        json!({"oauth": {"token": token, "expires": 1}})
    }

    /// A user's login, and the homes of two agents.
    fn scene() -> (tempfile::TempDir, Login, [Folder; 2]) {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("auth.json");
        fs::write(&path, json!({"oauth": tokens("first")["oauth"], "other": "kept"}).to_string()).unwrap();
        let format = "{folder: .agent, file: auth.json, part: oauth, refreshed: [/oauth/token, /oauth/expires, /oauth/ends]}";
        let homes = ["a", "b"].map(|name| {
            fs::create_dir(scratch.path().join(name)).unwrap();
            Folder::open(&scratch.path().join(name)).unwrap()
        });
        (scratch, Login { path, format: serde_saphyr::from_str(format).unwrap() }, homes)
    }

    fn copy(home: &Folder) -> Value {
        serde_json::from_slice(&home.read(COPY, MAX_BYTES).unwrap()).unwrap()
    }

    #[test]
    fn one_runs_refresh_reaches_the_user_and_the_other_run() {
        let (_scratch, login, [a, b]) = scene();
        let mut first = login.lend(&a).unwrap();
        let mut second = login.lend(&b).unwrap();
        assert_eq!(copy(&a), tokens("first"));
        first.during(|| {
            a.write(COPY, json!({"oauth": {"token": "new", "expires": 1, "x": 1}}).to_string()).unwrap()
        });
        second.step();
        assert_eq!(login.read().unwrap(), json!({"oauth": tokens("new")["oauth"], "other": "kept"}));
        assert_eq!((copy(&b), second.secrets), (tokens("new"), vec!["first".to_owned(), "new".to_owned()]));
    }

    #[test]
    fn a_refresh_may_add_one_time_and_leave_out_another() {
        let (_scratch, login, [a, _]) = scene();
        let mut shared = login.lend(&a).unwrap();
        shared.during(|| a.write(COPY, r#"{"oauth": {"token": "new", "ends": 9}}"#).unwrap());
        assert_eq!(login.read().unwrap()["oauth"], json!({"token": "new", "expires": 1, "ends": 9}));
    }

    #[test]
    fn of_two_refreshes_the_first_stands() {
        let (_scratch, login, [a, b]) = scene();
        let mut first = login.lend(&a).unwrap();
        let mut second = login.lend(&b).unwrap();
        a.write(COPY, tokens("from a").to_string()).unwrap();
        b.write(COPY, tokens("from b").to_string()).unwrap();
        first.step();
        second.step();
        assert_eq!(
            (&login.read().unwrap()["oauth"]["token"], copy(&b)),
            (&json!("from a"), tokens("from a"))
        );
    }

    #[test]
    fn damage_and_logouts_go_neither_way() {
        let (_scratch, login, [a, _]) = scene();
        let before = fs::read(&login.path).unwrap();
        let mut shared = login.lend(&a).unwrap();
        for damage in ["", "{\"oauth\": {\"tok", "{}", r#"{"oauth": {"token": "", "expires": 0}}"#] {
            a.write(COPY, damage).unwrap();
            shared.step();
            assert_eq!(fs::read(&login.path).unwrap(), before, "{damage}");
        }
        fs::remove_file(&login.path).unwrap();
        a.write(COPY, tokens("new").to_string()).unwrap();
        shared.step();
        assert!(!login.path.exists() && shared.failure.is_none());
    }
}
