//! Processes on macOS, from the kernel's `sysctl`. The crates for this leave out a process's terminal, or load the
//! system's frameworks into every hook.

use std::io::{self, ErrorKind};
use std::ptr::null_mut;

use libc::{CTL_KERN, KERN_PROC, KERN_PROC_ALL, KERN_PROC_PID, KERN_PROCARGS2, c_int};

use super::found::Process;
use super::macos_records::{self, Record};
pub use super::macos_records::{is_same_start, started_at};
pub use super::unix::{detach, device, pid_is_taken};
use crate::rotation::ProcessSpace;

pub fn find(pid: u32) -> Option<Process> {
    Record::all_in(&record_of(pid)).find_map(describe)
}

pub fn all() -> Vec<Process> {
    Record::all_in(&ask(&mut [CTL_KERN, KERN_PROC, KERN_PROC_ALL, 0])).filter_map(describe).collect()
}

pub fn own_parent() -> Option<Process> {
    find(std::os::unix::process::parent_id())
}

/// Unlike [`find`], this also sees a process that has ended and that its parent has not collected yet.
pub fn is_visible(pid: u32) -> bool {
    !record_of(pid).is_empty()
}

/// macOS has no pid namespaces.
pub fn own_space() -> Option<ProcessSpace> {
    None
}

/// A start time is a date here, so it is unique without a boot id.
pub fn is_from_another_boot(_started: &str) -> bool {
    false
}

fn record_of(pid: u32) -> Vec<u8> {
    ask(&mut [CTL_KERN, KERN_PROC, KERN_PROC_PID, pid.cast_signed()])
}

fn describe(record: Record) -> Option<Process> {
    record.process(macos_records::arguments(&ask(&mut [CTL_KERN, KERN_PROCARGS2, record.pid().cast_signed()])))
}

/// The kernel's answer, which is empty if it has none or refuses.
fn ask(question: &mut [c_int]) -> Vec<u8> {
    loop {
        let Ok(length) = sysctl(question, &mut []) else { return Vec::new() };
        let mut answer = vec![0; length];
        match sysctl(question, &mut answer) {
            // The table of processes has grown between the two calls.
            Err(error) if error.kind() == ErrorKind::OutOfMemory && question[1] == KERN_PROC => {}
            written => {
                answer.truncate(written.unwrap_or(0));
                return answer;
            }
        }
    }
}

/// Returns how much of `answer` was written or, if it is empty, how long it has to be.
#[allow(unsafe_code, reason = "the standard library and rustix do not have this call")]
fn sysctl(question: &mut [c_int], answer: &mut [u8]) -> io::Result<usize> {
    let mut length = answer.len();
    let place = if answer.is_empty() { null_mut() } else { answer.as_mut_ptr().cast() };
    // SAFETY: each pointer is null, or comes from a slice and is passed with that slice's length.
    let status =
        unsafe { libc::sysctl(question.as_mut_ptr(), question.len() as u32, place, &mut length, null_mut(), 0) };
    if status == 0 { Ok(length) } else { Err(io::Error::last_os_error()) }
}
