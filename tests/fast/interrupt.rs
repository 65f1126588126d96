//! Kills a command, or fills its disk, at each system call that changes a file. strace does the injecting.

use std::collections::HashMap;
use std::fs;
use std::process::Command;

use crate::sandbox::{Run, run, wrapped};

/// Those that this processor lacks are passed over.
const CHANGES: &str = "openat,write,ftruncate,fsync,fdatasync,fchmod,copy_file_range,sendfile,\
                       ?mkdir,mkdirat,?rename,?renameat,renameat2,?link,linkat,?unlink,unlinkat,?rmdir";

#[derive(Debug)]
pub struct Interruption {
    pub is_kill: bool,
    call: String,
    /// Among the calls of its name, from 1.
    number: usize,
}

/// Every way to interrupt the command. This runs it once, to its end.
pub fn interruptions(command: &Command, input: &[u8]) -> Vec<Interruption> {
    let trace = tempfile::NamedTempFile::new().unwrap();
    let options = ["strace", "-o", trace.path().to_str().unwrap(), "-e", &format!("trace={CHANGES}")];
    run(&mut wrapped(command, &options), input);

    let (mut counts, mut found) = (HashMap::new(), Vec::new());
    let trace = fs::read_to_string(trace).unwrap();
    for (call, arguments) in trace.lines().filter_map(|line| line.split_once('(')) {
        let number = *counts.entry(call).and_modify(|count| *count += 1).or_insert(1);
        let changed_nothing = arguments.contains(") = -1 ") || (call == "openat" && !arguments.contains("O_CREAT"));
        let needs_room = !(arguments.starts_with("1, ") || call.starts_with("unlink") || call == "rmdir");
        for is_kill in [true, false].into_iter().filter(|is_kill| !changed_nothing && (*is_kill || needs_room)) {
            found.push(Interruption { is_kill, call: call.into(), number });
        }
    }
    assert!(found.len() > 10, "strace saw too little: {trace}");
    found
}

impl Interruption {
    pub fn run(&self, command: &Command, input: &[u8]) -> Run {
        let Self { call, number, .. } = self;
        let fault = if self.is_kill { "signal=KILL" } else { "error=ENOSPC" };
        let (trace, inject) = (format!("trace={call}"), format!("inject={call}:{fault}:when={number}"));
        let result = run(&mut wrapped(command, &["strace", "-o", "/dev/null", "-e", &trace, "-e", &inject]), input);
        assert_eq!(result.code.is_none(), self.is_kill, "{self:?}: {}", result.stderr);
        result
    }
}
