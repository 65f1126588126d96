//! Scenarios that take minutes, or that need what a script prepares.

use crate::rig::Host;
use crate::scenarios;

#[test]
#[ignore = "run by scripts/test-release"]
fn the_real_bundle_rotates() {
    Host::ALL.into_iter().for_each(scenarios::the_real_bundle_rotates);
}

#[test]
#[ignore = "run by scripts/test-release"]
fn a_cold_build_rotates_on_claude() {
    scenarios::a_cold_build_rotates(Host::Claude);
}

#[test]
#[ignore = "run by scripts/test-release"]
fn a_cold_build_rotates_on_copilot() {
    scenarios::a_cold_build_rotates(Host::Copilot);
}

#[test]
#[ignore = "run by scripts/test-long"]
fn an_upgrade_from_each_release_on_claude() {
    scenarios::an_upgrade_loses_nothing(Host::Claude);
}

#[test]
#[ignore = "run by scripts/test-long"]
fn an_upgrade_from_each_release_on_copilot() {
    scenarios::an_upgrade_loses_nothing(Host::Copilot);
}

#[test]
#[ignore = "run by scripts/picture"]
fn picture() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rotation.svg");
    std::fs::write(file, scenarios::picture_of_a_rotation()).unwrap();
}
