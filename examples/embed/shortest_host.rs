//! Repairs a project with the defaults: `cargo run --example shortest_host -- examples/demo "cargo test"`.

use mendgate::{Host, Request, Status};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, project, target]: [String; 3] =
        Vec::from_iter(std::env::args()).try_into().map_err(|_| "expected PROJECT TARGET")?;
    let result = Host::new()?.run(Request::fix(project, target).approved()).await;
    match result.fix {
        Some(fix) if result.status == Status::Verified => {
            Ok(std::io::Write::write_all(&mut std::io::stdout(), &fix.to_patch())?)
        }
        _ => Err(format!("{}: {:?}", result.status.as_str(), result.findings).into()),
    }
}
