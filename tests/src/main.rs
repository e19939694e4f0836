//! A second copy of the xerj binary, because Cargo gives a test only its own package's binaries.

fn main() -> std::process::ExitCode {
    xerj::main()
}
