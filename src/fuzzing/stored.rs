//! Fuzzes the store's files, in the formats of every release. The input is read as a record and as a leg's words.

use std::fs;

use serde_json::{Value, json};

use super::{Target, in_repository, scratch};
use crate::rotation::{Source, Stored};
use crate::sys::files;

pub const TARGET: Target = Target {
    name: "stored",
    run,
    samples,
    words: concat!(
        r#"null|true|false|[]|{}|-1|1.5|18446744073709551615|\ud83d|\n|r-|f-|.1|: | (|"format":1,|"earlier":["1"],|"#,
        r#""running":["shell 1 (now): a"],|"attempts":[{}],|"outbox":["a",null],|"dropped":true,|"awaits":"1","#
    ),
};

fn samples() -> Vec<Vec<u8>> {
    let releases = files::entries(&in_repository("tests/fast/stored"));
    let folders = releases.flat_map(|release| ["state/sessions", "state/words"].map(|folder| release.join(folder)));
    let mut paths = Vec::from_iter(folders.flat_map(|folder| Vec::from_iter(files::entries(&folder))));
    paths.sort();
    assert!(!paths.is_empty());
    paths.iter().map(|path| fs::read(path).expect("a readable sample")).collect()
}

fn run(input: &[u8]) {
    if let Some(stored) = loaded(input) {
        let saved = json!({ "format": 3, "record": stored }).to_string();
        assert_eq!(loaded(saved.as_bytes()).as_ref(), Some(&stored), "saving it again changes it");
        if let Ok(file) = serde_json::from_slice::<Value>(input)
            && matches!(file["format"].as_u64(), Some(1 | 2))
        {
            an_upgrade_keeps_the_handover_and_the_pins(&file["record"], &stored);
        }
    }
    words_that_name_themselves_are_read_once(input);
}

fn loaded(file: &[u8]) -> Option<Stored> {
    scratch::save("state/sessions/1.json", file);
    scratch::store().stored(&Source::try_from("1".to_owned()).expect("an id")).ok()?
}

fn an_upgrade_keeps_the_handover_and_the_pins(old: &Value, stored: &Stored) {
    assert_eq!(stored.handover().map(|handover| handover.content().text.as_str()), old["handover"]["text"].as_str());
    let chain = match stored {
        Stored::Session(record) => &record.work.chain,
        Stored::Parcel(parcel) => &parcel.chain,
    };
    let pins = old["pins"].as_array().into_iter().flatten().map(Value::as_str);
    assert!(chain.pins.all().iter().map(|pin| Some(pin.text.as_str())).eq(pins));
}

fn words_that_name_themselves_are_read_once(file: &[u8]) {
    scratch::save("state/words/1.json", file);
    let mut chain = crate::rotation::chain::Chain::default();
    chain.words.join(vec!["1".into()]);
    let words = scratch::with_facts(|_, facts| chain.words.of_ended_legs(facts));
    assert!(words.messages.iter().map(|message| message.text.len()).sum::<usize>() <= file.len());
}
