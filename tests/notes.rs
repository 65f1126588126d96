//! Handovers for tests.

pub fn note(goal: &str) -> String {
    format!(
        "# Handover\n\n## Goal\n{goal}\n\n## Current state\nHalf done.\n\n## Running\nnone\n\n## Next steps\n1. Finish it.\n\n\
         ## Files touched\nnone\n\n## Open risks\nnone\n"
    )
}

/// Has three faults: no Running, text before step 1, and an empty Open risks.
pub fn faulty_note() -> String {
    note("Ship it.")
        .replace("## Running\nnone\n\n", "")
        .replace("1. Finish", "First this:\n1. Finish")
        .replace("## Open risks\nnone\n", "## Open risks\n")
}

/// Exactly `chars` characters, most of them CJK and emoji, in numbered lines.
pub fn wide_note(chars: usize) -> String {
    let room = chars - note("引き継ぎ 😀").replace("Half done.", "").chars().count();
    let lines = (1..).map(|number| format!("{number:04}行目の状況{}\n", "😀🚀🧪".repeat(20)));
    let filler: String = lines.flat_map(|line| line.chars().collect::<Vec<_>>()).take(room - 1).collect();
    note("引き継ぎ 😀").replace("Half done.", &format!("{filler}。"))
}

/// The framed handovers in a text, each with its parts joined in order.
pub fn delivered(text: &str) -> Vec<String> {
    let mut parts: Vec<(usize, &str)> = Vec::new();
    for framed in text.split("<handover-").skip(1) {
        let (tag, rest) = framed.split_once(">\n").unwrap();
        let (key, number) = tag.split_once(" part=\"").unwrap();
        let body = rest.split_once(&format!("</handover-{key}>")).expect("a part was cut short").0;
        parts.push((number.split_once('/').unwrap().0.parse().unwrap(), body));
    }
    if parts.iter().all(|(number, _)| *number == 1) {
        return parts.into_iter().map(|(_, body)| body.to_owned()).collect();
    }
    parts.sort();
    vec![parts.into_iter().map(|(_, body)| body).collect()]
}
