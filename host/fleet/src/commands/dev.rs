//! `dev`: a whole fleet on this machine.

use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::process::{ExitCode, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::{BadInput, bad_input};
use crate::args::{Common, DEFAULT_PORT, Dev};
use crate::config::Config;
use crate::signals::Signals;
use crate::terminal::{self, row};
use crate::worker::{self, Activities};

const STARTS_WITHIN: Duration = Duration::from_secs(120);

pub async fn run(flags: Dev, mut common: Common) -> Result<ExitCode> {
    let config = flags.worker.config.as_deref().map(Config::read).transpose().map_err(bad_input)?;
    let data = flags
        .data
        .clone()
        .or_else(default_data)
        .context("there is no home folder; name one with `--data`")?;
    let mut private = std::fs::DirBuilder::new();
    std::os::unix::fs::DirBuilderExt::mode(&mut private, 0o700)
        .recursive(true)
        .create(data.join("store"))
        .with_context(|| format!("cannot make {}; `--data` names another folder", data.display()))?;
    let store = common.store.clone().unwrap_or_else(|| data.join("store").display().to_string());
    let activities =
        Activities::new(&flags.worker, config.unwrap_or_else(Config::for_trying), &store).await?;

    let port = flags.port;
    // Otherwise the worker would join whichever server is there.
    TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .map_err(|error| BadInput(format!("cannot use port {port}: {error}; `--port` names another")))?;
    let log = data.join("temporal.log");
    let mut server = tokio::process::Command::new("temporal");
    server.args(["server", "start-dev", "--ip", "127.0.0.1", "--port", &port.to_string(), "--db-filename"]);
    server.arg(data.join("temporal.db")).args(flags.headless.then_some("--headless"));
    server
        .args(["--dynamic-config-value", "frontend.enableServerVersionCheck=false"])
        .env("TEMPORAL_VERSION_CHECK_DISABLED", "1");
    server.stdin(Stdio::null()).stdout(Stdio::null()).stderr(std::fs::File::create(&log)?).kill_on_drop(true);
    let mut signals = Signals::listen()?;
    // In a group of its own, it outlives a Ctrl-C for as long as the worker needs to hand its runs back.
    let mut server = server.process_group(0).spawn().context(
        "cannot run `temporal`; install Temporal's command line, as with `brew install temporal` or conda-forge's temporalio-cli",
    )?;
    common.address = Some(format!("127.0.0.1:{port}"));
    let work = async {
        let client = tokio::select! {
            client = tokio::time::timeout(STARTS_WITHIN, when_up(&common)) => client,
            () = signals.next() => return Ok(ExitCode::SUCCESS),
        };
        let client =
            client.with_context(|| format!("Temporal did not start; {} may say why", log.display()))?;
        let address =
            if port == DEFAULT_PORT { String::new() } else { format!(" --address 127.0.0.1:{port}") };
        let mut said = row("server", &format!("127.0.0.1:{port}"));
        said.extend((!flags.headless).then(|| row("pages", &format!("http://127.0.0.1:{}", port + 1000))));
        said += &row("store", &store);
        let next =
            format!("`mendgate-fleet submit{address} --wait REPOSITORY -- COMMAND`, in another terminal");
        terminal::out(&(said + &row("next", &next)));
        worker::serve(activities, client, signals, &flags.worker, &common).await
    };
    let ended = tokio::select! {
        ended = work => ended,
        status = server.wait() => bail!("Temporal ended ({}); {} may say why", status?, log.display()),
    };
    server.kill().await?;
    ended
}

/// The server listens a little before it knows its namespace.
async fn when_up(common: &Common) -> temporalio_client::Client {
    loop {
        if let Ok(client) = crate::temporal::connect(common).await
            && crate::temporal::register_search_attributes(&client).await.is_ok()
        {
            return client;
        }
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}

fn default_data() -> Option<PathBuf> {
    let chosen = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(chosen.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("mendgate-fleet"))
}
