//! Defines the entry point of the `xerj` binary.

fn main() -> std::process::ExitCode {
    xerj::main()
}
