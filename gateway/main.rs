fn main() -> std::process::ExitCode {
    spillwatch_daemon::main(std::env::args_os())
}
