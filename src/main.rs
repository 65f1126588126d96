fn main() -> std::process::ExitCode {
    rotate_session::run()
}
