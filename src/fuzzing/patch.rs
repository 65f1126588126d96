//! Fuzzes finding the paths in Copilot's patches and diffs. A missed path would escape the guard, and an invented one
//! would cause a wrong denial.

use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};

use super::{Target, host, recorded};
use crate::rotation::{Event, Tool, ToolKind};

const FOLDER: &str = "/project";

pub const TARGET: Target = Target {
    name: "patch",
    run,
    samples,
    words: concat!(
        "\n*** Add File: |\n*** Update File: |\n*** Delete File: |\n*** Move to: |\n*** End Patch|\n@@|\n+|\n-|\n |",
        "\r\n|\t|../|/|: |\n--- a|/dev/null|\u{a0}|\u{2028}|.claude/rotation/handover-1.md"
    ),
};

fn samples() -> Vec<Vec<u8>> {
    let field = |ending: &str, pointer: &str| {
        let payload: Value = serde_json::from_slice(&recorded("copilot", ending)[0]).expect("a JSON recording");
        payload.pointer(pointer).and_then(Value::as_str).expect("a text").as_bytes().to_vec()
    };
    vec![field("apply_patch-add.json", "/toolArgs"), field("permissionRequest.write.json", "/toolInput/diff")]
}

pub fn run(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let patched = |patch: &str| writes("apply_patch", json!(patch));
    let found = patched(&text);
    assert!(found.len() <= text.lines().filter(|line| line.starts_with("*** ")).count());
    // On Windows, `C:name` is in that drive's current folder.
    let is_placed = |path: &Path| matches!(path.components().next(), Some(Component::RootDir | Component::Prefix(_)));
    assert!(found.iter().all(|(path, _)| is_placed(path)));
    assert_eq!(patched(&text.replace('\n', "\r\n")), found);

    // As the content of a new file, the text must name no path. At the start of a patch, it must hide no later path.
    let as_content = format!("*** Add File: new\n+{}\n*** End Patch", text.replace('\n', "\n+"));
    assert_eq!(patched(&as_content), [(Path::new(FOLDER).join("new"), true)]);
    let moved = format!("{text}\n*** Update File: old: name\n*** Move to: /other/new name\n");
    let both = [(Path::new(FOLDER).join("old: name"), false), ("/other/new name".into(), false)];
    assert_eq!(patched(&moved), [&found[..], &both].concat());

    // In a diff, a removed line that started with `-- a` looks like the header.
    let edited = |diff: &str| writes("edit", json!({ "file_path": "/p/new", "diff": diff }));
    assert_eq!(edited(&text)[0].0, Path::new("/p/new"));
    for (old, count) in [("/p/new", 1), ("/dev/null", 1), ("/p/old", 2)] {
        assert_eq!(edited(&format!("\n--- a{old}\n+++ b/p/new\n@@ -1 +1 @@\n{text}")).len(), count);
    }
}

/// Each path, and whether it must be new.
fn writes(tool: &str, arguments: Value) -> Vec<(PathBuf, bool)> {
    let payload = json!({ "sessionId": "1", "cwd": FOLDER, "toolName": tool, "toolArgs": arguments });
    let call = host("copilot").decode("preToolUse", payload.to_string().as_bytes()).expect("a payload");
    match call.map(|call| call.event) {
        Some(Event::BeforeTool(Tool { kind: ToolKind::Write(writes), .. })) => {
            writes.into_iter().map(|write| (write.path, write.must_be_new)).collect()
        }
        other => panic!("no write: {other:?}"),
    }
}
