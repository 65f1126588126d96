//! Gives libFuzzer the target that `FUZZ_TARGET` names, and puts its seeds and dictionary in `FUZZ_FOLDER`.

#![no_main]

use std::env;
use std::sync::LazyLock;

use rotate_session::fuzzing::Target;

static TARGET: LazyLock<&Target> = LazyLock::new(|| Target::named(&variable("FUZZ_TARGET")).expect("no such target"));

libfuzzer_sys::fuzz_target!(
    init: TARGET.export(variable("FUZZ_FOLDER").as_ref()).expect("cannot write the seeds"),
    |input: &[u8]| (TARGET.run)(input)
);

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set; use scripts/fuzz"))
}
