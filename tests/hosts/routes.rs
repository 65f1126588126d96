use crate::scenarios::routes as scenarios;

scenarios! {
    both: [
        a_folder_is_built_once_and_then_rotates,
        a_git_url_is_built_and_then_upgraded,
        a_folder_is_upgraded_and_uninstalled,
        a_bundle_needs_no_rust_and_is_upgraded,
        rotate_install_is_upgraded_and_leaves_a_newer_record_alone,
        no_cargo_a_failed_build_and_a_killed_one,
    ],
    claude: [],
    copilot: []
}

/// These take minutes, and what `scripts/test-release` prepares.
mod release {
    use super::scenarios;
    use crate::rig::Host;

    #[test]
    #[ignore = "run by scripts/test-release"]
    fn the_real_bundle_rotates() {
        [Host::Claude, Host::Copilot].into_iter().for_each(scenarios::the_real_bundle_rotates);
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
}

#[test]
#[ignore = "run by scripts/picture"]
fn picture() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rotation.svg");
    std::fs::write(file, scenarios::picture_of_a_rotation()).unwrap();
}
