//! Times what a run does with the tree, beside `git status`, in a repository of 100,000 files.
//!
//! The first argument is a scratch folder; the repository is made in it the first time. With
//! `--in-place` after it, that form is timed in place of the layered one.
#![allow(clippy::print_stdout, reason = "the table is the result")]

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use mendgate_diff::{Change, Entry};
use mendgate_tree::{BaselineSource, Form, Options, Project, StageOptions, TreeStage};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ROUNDS: usize = 5;
const STEPS: [&str; 5] = ["open", "20 gates", "3 repairs", "moved", "identity"];

fn main() -> Result<()> {
    let scratch = PathBuf::from(std::env::args_os().nth(1).ok_or("give a scratch folder")?);
    let root = scratch.join("repository");
    if !root.exists() {
        make_repository(&root)?;
    }
    let in_place = std::env::args().any(|argument| argument == "--in-place");
    let runs = [
        (BaselineSource::Disk, Form::Layered, ROUNDS),
        (BaselineSource::Head, Form::Layered, ROUNDS),
        (BaselineSource::Disk, Form::InPlace, 1),
    ];
    for (baseline, form, rounds) in runs.into_iter().filter(|run| in_place == (run.1 == Form::InPlace)) {
        let options = Options { form, ..Options::new(scratch.join("state")) };
        let (mut statuses, mut runs) = (Vec::new(), Vec::new());
        for _ in 0..rounds {
            statuses.push(timed(|| git(&root, &["status", "--porcelain"]))?.1);
            runs.push(run(&root, &baseline, &options)?);
        }
        statuses.sort();
        runs.sort_by_key(|steps| steps.iter().sum::<Duration>());
        let (status, steps) = (statuses[rounds / 2], runs[rounds / 2]);
        let total: Duration = steps.iter().sum();
        let ratio = total.div_duration_f64(status);
        println!("{baseline:?}, {form:?}: {total:.0?}, {ratio:.1} times `git status` ({status:.0?})");
        STEPS.iter().zip(steps).for_each(|(name, time)| println!("  {name:10} {time:.0?}"));
    }
    Ok(())
}

fn run(root: &Path, baseline: &BaselineSource, options: &Options) -> Result<[Duration; 5]> {
    let ((project, mut stage), open) = timed(|| {
        let project = Project::open(root, baseline, options)?;
        Ok((project.clone(), TreeStage::new(&project, &StageOptions::default())?))
    })?;
    let (_, gates) = timed(|| {
        for number in 0..20 {
            let mut change = Change::default();
            change.set("lib.rs", project.read("lib.rs")?, Some(Entry::file(format!("// {number}\n"))));
            let view = stage.checkout(&change)?;
            stage.settle(view)?;
        }
        Ok(())
    })?;
    let (_, repairs) = timed(|| {
        for _ in 0..3 {
            let view = stage.edit(&Change::default())?;
            stage.capture(view)?;
        }
        Ok(stage.close()?)
    })?;
    let (_, moved) = timed(|| Ok(project.moved()?))?;
    let (_, identity) = timed(move || Ok(project.identity()?))?;
    Ok([open, gates, repairs, moved, identity])
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed()))
}

fn make_repository(root: &Path) -> Result<()> {
    for folder in 0..1000 {
        let path = root.join(format!("vendor/group-{}/package-{folder}", folder / 32));
        fs::create_dir_all(&path)?;
        for file in 0..100 {
            // Few distinct contents, so that git has few objects to write.
            fs::write(path.join(format!("module_{file}.py")), format!("# {file:6}\n").repeat(100))?;
        }
    }
    fs::write(root.join("lib.rs"), "")?;
    git(root, &["init", "-q"])?;
    git(root, &["add", "-A"])?;
    git(root, &["-c", "user.name=A", "-c", "user.email=a@example.invalid", "commit", "-qm", "Add files"])
}

fn git(root: &Path, args: &[&str]) -> Result<()> {
    let output = Command::new("git").args(args).current_dir(root).output()?;
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}
