//! Decodes what the macOS kernel says about a process. It makes no call, so that its tests run on every system.

use jiff::Timestamp;

use super::found::Process;

// These are offsets in `struct kinfo_proc` of `<sys/sysctl.h>`, which the libc crate lacks. They are the same on x86-64
// and arm64.
const RECORD_BYTES: usize = 648;
const START_SECONDS: usize = 0;
const STATE: usize = 36;
const PID: usize = 40;
const SHORT_NAME: std::ops::Range<usize> = 243..260;
const PARENT: usize = 560;
const GROUP: usize = 564;
const TERMINAL: usize = 572;
const GROUP_IN_FRONT: usize = 576;

const STOPPED: u8 = 4;
const ENDED: u8 = 5;
const NO_TERMINAL: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Record<'a>(&'a [u8; RECORD_BYTES]);

impl<'a> Record<'a> {
    pub fn all_in(answer: &'a [u8]) -> impl Iterator<Item = Self> {
        answer.as_chunks().0.iter().map(Self)
    }

    pub fn pid(self) -> u32 {
        self.number(PID)
    }

    /// `None` if the process has ended. Another user's process hides its arguments, so its short name stands in.
    pub fn process(self, args: Option<Vec<String>>) -> Option<Process> {
        let state = self.0[STATE];
        let terminal = self.number(TERMINAL);
        let is_in_front = terminal != NO_TERMINAL && self.number(GROUP) == self.number(GROUP_IN_FRONT);
        let start = Timestamp::from_second(i64::from_le_bytes(self.bytes(START_SECONDS))).ok()?;
        (state != ENDED).then(|| Process {
            pid: self.pid(),
            parent: self.number(PARENT),
            // Stored records have the time as `ps` prints it, without spaces and colons.
            started: start.strftime("%a%b%-d%H%M%S%Y").to_string(),
            args: args.unwrap_or_else(|| words(&self.0[SHORT_NAME]).take(1).collect()),
            reads_terminal: (is_in_front && state != STOPPED).then_some(terminal.into()),
        })
    }

    fn number(self, place: usize) -> u32 {
        u32::from_le_bytes(self.bytes(place))
    }

    fn bytes<const N: usize>(self, place: usize) -> [u8; N] {
        std::array::from_fn(|index| self.0[place + index])
    }
}

/// A process's arguments. The kernel's answer holds their count, the program's path, NULs as padding, the arguments,
/// and then the environment.
pub fn arguments(answer: &[u8]) -> Option<Vec<String>> {
    let (count, rest) = answer.split_first_chunk()?;
    let after_path = words(rest).skip(1).skip_while(String::is_empty);
    Some(after_path.take(u32::from_le_bytes(*count) as usize).collect())
}

fn words(bytes: &[u8]) -> impl Iterator<Item = String> {
    bytes.split(|byte| *byte == 0).map(|word| String::from_utf8_lossy(word).into_owned())
}

pub fn started_at(started: &str) -> Option<i64> {
    // The day has one or two digits, so split by the fixed length of the time and year after it.
    let (day, time) = started.get(3..)?.split_at_checked(started.len().checked_sub(13)?)?;
    let time = format!("{day} {time} +0000");
    Timestamp::strptime("%b%d %H%M%S%Y %z", time).ok().map(|time| time.as_millisecond())
}

/// Claude Code records the time as `ps` prints it.
pub fn is_same_start(started: &str, recorded: &str) -> bool {
    started == recorded.replace([' ', ':'], "")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each field that is not zero, as a C compiler lays it out with Apple's headers: a sleeping process 4242 of parent
    /// 77, whose group 4240 is in front of the terminal 16,3.
    const SAMPLE: [(usize, &[u8]); 8] = [
        (0, b"\x2d\xbd\xa3\x69"),
        (36, b"\x03"),
        (40, b"\x92\x10"),
        (243, b"copilot"),
        (560, b"\x4d"),
        (564, b"\x90\x10"),
        (572, b"\x03\x00\x00\x10"),
        (576, b"\x90\x10"),
    ];

    fn sample(changes: &[(usize, &[u8])]) -> Vec<u8> {
        let mut record = vec![0; 648];
        for (place, bytes) in SAMPLE.iter().chain(changes) {
            record[*place..][..bytes.len()].copy_from_slice(bytes);
        }
        record
    }

    fn process(changes: &[(usize, &[u8])]) -> Option<Process> {
        Record::all_in(&sample(changes)).next().unwrap().process(None)
    }

    #[test]
    fn a_record_gives_the_process_and_the_start_that_ps_prints() {
        let found = process(&[]).unwrap();
        assert_eq!((found.pid, found.parent, &*found.program_name()), (4242, 77, "copilot"));
        assert!(is_same_start(&found.started, "Sun Mar  1 04:14:37 2026"), "{}", found.started);
        assert!(!is_same_start(&found.started, "Sun Mar  1 04:14:38 2026"));
        assert_eq!(started_at(&found.started), Some(1_772_338_477_000));
        assert_eq!(started_at("TueDec290244132026"), Some(1_798_512_253_000));

        let table = [sample(&[]), sample(&[(PID, b"\x01\x00")])].concat();
        assert_eq!(Record::all_in(&table).map(Record::pid).collect::<Vec<_>>(), [4242, 1]);
        assert_eq!(process(&[(STATE, &[ENDED])]), None);
    }

    #[test]
    fn only_a_running_process_in_front_reads_its_terminal() {
        assert_eq!(process(&[]).unwrap().reads_terminal, Some(16 << 24 | 3));
        for change in [(STATE, &[STOPPED][..]), (GROUP_IN_FRONT, &[1]), (TERMINAL, &[0xff; 4])] {
            assert_eq!(process(&[change]).unwrap().reads_terminal, None, "{change:?}");
        }
    }

    #[test]
    fn arguments_keep_their_spaces_and_end_before_the_environment() {
        let answer = b"\x04\0\0\0/opt/bin/copilot\0\0\0\0copilot\0--deny-tool\0write(my file)\0\0TOKEN=secret\0";
        assert_eq!(arguments(answer).unwrap(), ["copilot", "--deny-tool", "write(my file)", ""]);
        assert_eq!(arguments(b""), None);
    }
}
