//! The `xerj` binary.

fn main() -> std::process::ExitCode {
    xerj::main()
}
