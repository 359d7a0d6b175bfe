fn main() -> std::process::ExitCode {
    spillwatch_cli::main()
}
