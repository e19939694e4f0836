//! The product's binary once more, since cargo builds for a test only its own package's binaries.

fn main() -> std::process::ExitCode {
    xerj::main()
}
