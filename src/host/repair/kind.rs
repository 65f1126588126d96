//! Kinds of damage, those among them that hosts share, and the tally of what was found.

use serde::Serialize;

/// How many of a finding's lines are listed.
const LISTED_LINES: usize = 20;

#[derive(Debug, PartialEq, Serialize)]
pub struct Kind {
    #[serde(rename = "kind")]
    pub name: &'static str,
    pub mend: Mend,
    pub what: &'static str,
    /// What the mend does; where there is none, what follows from the damage.
    pub remedy: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mend {
    /// The model gets the history of the undamaged session.
    Whole,
    Partial,
    Impossible,
    /// The host copes.
    NotNeeded,
}

impl Kind {
    pub const fn whole(name: &'static str, what: &'static str, remedy: &'static str) -> Self {
        Self { name, mend: Mend::Whole, what, remedy }
    }

    pub const fn partial(name: &'static str, what: &'static str, remedy: &'static str) -> Self {
        Self { name, mend: Mend::Partial, what, remedy }
    }

    pub const fn lost(name: &'static str, what: &'static str, remedy: &'static str) -> Self {
        Self { name, mend: Mend::Impossible, what, remedy }
    }

    pub const fn harmless(name: &'static str, what: &'static str) -> Self {
        Self { name, mend: Mend::NotNeeded, what, remedy: "" }
    }

    pub fn can_be_mended(&self) -> bool {
        matches!(self.mend, Mend::Whole | Mend::Partial)
    }
}

/// What can be wrong with the bytes of any log of JSON lines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    Glued,
    TornThenWhole,
    NulMiddle,
    NulInside,
    RawNewline,
    BadUtf8,
    TornMiddle,
    TornTail,
    NulTail,
    GarbageLine,
    RawU2028,
    LoneSurrogate,
    Bom,
    StrayBom,
    Crlf,
    NoFinalNewline,
}

const GONE: &str = "the rest of its bytes are gone";

impl Flaw {
    /// What it means to a host that skips each line that is not JSON.
    pub fn usual_kind(self) -> &'static Kind {
        match self {
            Self::Glued => &const { Kind::whole("glued", "a record shares its line with the next", "split them") },
            Self::TornThenWhole => {
                &const { Kind::whole("torn-then-whole", "a record follows a torn start", "drop the torn start") }
            }
            Self::NulMiddle => &const { Kind::whole("nul-middle", "NUL bytes share a record's line", "strip them") },
            Self::NulInside => {
                &const { Kind::partial("nul-inside", "NUL bytes in a record", "strip them; what they overwrote is gone") }
            }
            Self::RawNewline => {
                &const { Kind::whole("raw-newline", "a raw line break or control character", "join and escape") }
            }
            Self::BadUtf8 => &const { Kind::whole("bad-utf8", "bytes that are not UTF-8", "put U+FFFD for them") },
            Self::TornMiddle => &const { Kind::lost("torn-middle", "a record is cut off", GONE) },
            Self::TornTail => &const { Kind::lost("torn-tail", "the last record is cut off", GONE) },
            Self::NulTail => &const { Kind::harmless("nul-tail", "a line of NUL bytes") },
            Self::GarbageLine => &const { Kind::harmless("garbage-line", "a line that is no record") },
            Self::RawU2028 => &const { Kind::harmless("raw-u2028", "a Unicode line separator in a text") },
            Self::LoneSurrogate => &const { Kind::harmless("lone-surrogate", "half of a character in a text") },
            Self::Bom => &const { Kind::harmless("bom", "a byte-order mark") },
            Self::StrayBom => &const { Kind::whole("stray-bom", "a byte-order mark inside the log", "strip it") },
            Self::Crlf => &const { Kind::harmless("crlf", "Windows line ends") },
            Self::NoFinalNewline => &const { Kind::harmless("no-final-newline", "the last line has no line end") },
        }
    }
}

pub const EMPTY_LOG: Kind = Kind::lost("empty-log", "the log holds no record", "the host does not find the session");
pub const NO_LOG: Kind = Kind::lost("no-log", "the log is missing", "the host does not find the session");
pub const DROPPED: Kind =
    Kind::whole("already-dropped", "the host silently deleted a record", "restore it from the host's own backup");
pub const DROPPED_TORN: Kind = Kind::lost("already-dropped-torn", "the host silently deleted a torn record", GONE);
pub const UNKNOWN_TYPE: Kind = Kind::harmless("unknown-type", "a record of an unknown type");

#[derive(Debug, Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub kind: &'static Kind,
    pub count: u64,
    /// The first lines of the log that have it; none for damage to another file.
    pub lines: Vec<u64>,
}

/// One finding for each kind, so that a log that is damaged throughout costs no more memory.
#[derive(Debug, Default, Serialize)]
pub struct Findings(Vec<Finding>);

impl Findings {
    pub fn add(&mut self, kind: &'static Kind, line: Option<u64>) {
        let index = self.0.iter().position(|finding| finding.kind == kind).unwrap_or_else(|| {
            let index = self.0.partition_point(|finding| finding.kind.mend <= kind.mend);
            self.0.insert(index, Finding { kind, count: 0, lines: Vec::new() });
            index
        });
        let Finding { count, lines, .. } = &mut self.0[index];
        *count += 1;
        lines.extend(line.filter(|line| lines.len() < LISTED_LINES && !lines.contains(line)));
    }

    pub fn iter(&self) -> impl Iterator<Item = &Finding> {
        self.0.iter()
    }

    pub fn any(&self, mends: &[Mend]) -> bool {
        self.iter().any(|finding| mends.contains(&finding.kind.mend))
    }

    /// Whether anything was found that the host does not cope with.
    pub fn show_damage(&self) -> bool {
        self.any(&[Mend::Whole, Mend::Partial, Mend::Impossible])
    }
}
