//! The `mendgate` program.

fn main() -> std::process::ExitCode {
    mendgate::cli::main()
}
