//! A process, as the module of each system describes it.

#[derive(Debug, PartialEq)]
pub struct Process {
    pub pid: u32,
    pub parent: u32,
    /// The start time, which tells this process from a later one with the same pid. It is safe to use in a file name.
    pub started: String,
    pub args: Vec<String>,
    /// The device number of the terminal from which the process gets keys. `None` if it is in the background or
    /// stopped.
    pub(super) reads_terminal: Option<u64>,
}
