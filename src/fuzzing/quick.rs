//! The quick form of fuzzing, run as unit tests: each sample as it is, then with damage chosen by a fixed seed.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::Target;

#[derive(Clone, Debug)]
enum Damage {
    Byte(u8),
    Cut(usize),
    Word(Index),
    /// A part of another sample.
    Graft(Index, Index, usize),
}

fn fuzz(name: &str, cases: u32) {
    let target = Target::named(name).unwrap();
    let (samples, words) = ((target.samples)(), Vec::from_iter(target.words.split('|')));
    samples.iter().for_each(|sample| (target.run)(sample));

    let damage = prop_oneof![
        1 => any::<u8>().prop_map(Damage::Byte),
        1 => (1..40usize).prop_map(Damage::Cut),
        3 => any::<Index>().prop_map(Damage::Word),
        1 => (any::<Index>(), any::<Index>(), 1..200usize).prop_map(|(of, at, size)| Damage::Graft(of, at, size)),
    ];
    let damaged = |(sample, damages): (Index, Vec<(Index, Damage)>)| {
        let mut input = sample.get(&samples).clone();
        for (at, damage) in damages {
            let (cut, added) = match damage {
                Damage::Byte(byte) => (1, vec![byte]),
                Damage::Cut(size) => (size, Vec::new()),
                Damage::Word(word) => (0, word.get(&words).as_bytes().to_vec()),
                Damage::Graft(of, at, size) => {
                    let other = of.get(&samples);
                    (0, other.iter().skip(at.index(other.len())).take(size).copied().collect())
                }
            };
            let at = at.index(input.len() + 1);
            input.splice(at..input.len().min(at + cut), added);
        }
        input
    };
    let inputs = (any::<Index>(), prop::collection::vec((any::<Index>(), damage), 1..6)).prop_map(damaged);
    try_on(target, inputs, cases);
}

pub fn try_on(target: &Target, inputs: impl Strategy<Value = Vec<u8>>, cases: u32) {
    let config = Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let result = TestRunner::new(config).run(&inputs, |input| {
        (target.run)(&input);
        Ok(())
    });
    if let Err(proptest::test_runner::TestError::Fail(cause, input)) = &result {
        panic!("{cause}\non b\"{}\"", input.escape_ascii());
    }
    result.unwrap();
}

#[test]
fn handover() {
    fuzz("handover", 100);
}

#[test]
fn export() {
    fuzz("export", 100);
}

#[test]
fn payload() {
    fuzz("payload", 200);
}

#[test]
fn claude_transcript() {
    fuzz("claude-transcript", 100);
}

#[test]
fn copilot_transcript() {
    fuzz("copilot-transcript", 100);
}

#[test]
fn patch() {
    fuzz("patch", 500);
}

#[test]
fn screen() {
    fuzz("screen", 200);
}

#[test]
fn repair() {
    fuzz("repair", 300);
}

#[test]
fn search() {
    fuzz("search", 100);
}

#[test]
fn delivery() {
    fuzz("delivery", 100);
}

#[test]
fn stored() {
    fuzz("stored", 300);
}

/// The inputs on which fuzzing once found a bug, reduced to their smallest form.
#[test]
fn findings_stay_fixed() {
    let key = &super::notes::keys()[9].1;
    let id = "00000000-0000-4000-8000-000000000001";
    let event = format!(r#"{{"type":"abort","data":{{"reason":""}},"id":"{id}","parentId":null}}"#);
    let torn = r#"{"type":"session.info","data":"#;
    for (target, input) in [
        ("handover", format!("Bearer q7Xz2Lm9Kp4Vb8Nc3{key}")),
        ("delivery", "<handover-".into()),
        ("repair", format!("{event}\n{{\"type\":\"abort\",\"data\":{{}}\n{event},\"parentId\":null}}\n")),
        ("repair", "{\"type\":\"session.start\n{}\n{\"data\":{\"outcome\":\"\"}}".into()),
        ("repair", format!("{torn}\n{event}\n}}\n")),
        ("repair", format!("{event}\n{torn}\n{{}}\n{event}\n}}\n")),
        ("repair", format!("{{\"type\":\"session.start\n\u{feff}{{\"id\":\"a\"}}\n{{\"id\":\"a\"}}\n{event}\n")),
    ] {
        (Target::named(target).unwrap().run)(input.as_bytes());
    }
    super::repair::run(b"{\"type\":\"user\",\"parentUuid\":\n{\"uuid\":\"\xff\"}\n\xef\xbb\xbf}\n");
    // The repair adds an opening event and gives it a parent's id. That parent then appears later, and must be kept.
    let log = format!("{{\"type\":\"user.message\",\"parentId\":\"{id}\"}}\n{event}\n");
    let repaired = super::repair::repair_bytes(crate::rescue::archive_of("copilot").unwrap(), log.as_bytes()).1;
    assert!(String::from_utf8(repaired).unwrap().contains("abort"));
}
