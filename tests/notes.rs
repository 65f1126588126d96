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
    framed("handover", text)
}

/// The same for any of rotate's tags.
pub fn framed(name: &str, text: &str) -> Vec<String> {
    let mut parts: Vec<(usize, &str)> = Vec::new();
    for framed in text.split(&format!("<{name}-")).skip(1) {
        let (tag, rest) = framed.split_once(">\n").unwrap();
        let (key, number) = tag.split_once(" part=\"").unwrap();
        let body = rest.split_once(&format!("</{name}-{key}>")).expect("a part was cut short").0;
        parts.push((number.split_once('/').unwrap().0.parse().unwrap(), body));
    }
    if parts.iter().all(|(number, _)| *number == 1) {
        return parts.into_iter().map(|(_, body)| body.to_owned()).collect();
    }
    parts.sort();
    vec![parts.into_iter().map(|(_, body)| body).collect()]
}

fn random(length: usize) -> String {
    "q7Xz2Lm9Kp4Vb8Nc3Rt6Wy1Hd5Gf0Js".chars().cycle().take(length).collect()
}

fn key(prefix: [&str; 2], length: usize) -> String {
    prefix.concat() + &random(length)
}

/// A made-up key of each common kind, put together here so that no scanner trips on the source.
pub fn keys() -> Vec<(&'static str, String)> {
    [sure_keys(), likely_keys()].concat()
}

/// The kinds that refuse a handover.
pub fn sure_keys() -> Vec<(&'static str, String)> {
    let armour = |word: &str| format!("-----{word} OPENSSH {} KEY-----", "PRIVATE");
    vec![
        ("private key", format!("{}\n{}\n{}", armour("BEGIN"), random(70), armour("END"))),
        ("AWS access key", key(["AK", "IA"], 16).to_uppercase()),
        ("GitHub token", key(["gh", "p_"], 36)),
        ("GitHub token", key(["github", "_pat_"], 82)),
        ("GitLab token", key(["gl", "pat-"], 20)),
        ("Slack token", key(["xo", "xb-12345-"], 24)),
        ("Anthropic key", key(["sk-", "ant-api03-"], 80)),
        ("OpenAI key", key(["sk-", "proj-"], 48)),
        ("Google API key", key(["AI", "za"], 35)),
        ("Stripe key", key(["sk_", "live_"], 24)),
        ("package registry token", key(["np", "m_"], 36)),
    ]
}

/// The kinds that only draw a warning.
pub fn likely_keys() -> Vec<(&'static str, String)> {
    vec![
        ("JSON web token", [key(["ey", "J"], 20), key(["ey", "J"], 30), random(43)].join(".")),
        ("password in a URL", format!("postgres://app:{}@db/app", random(16))),
        ("bearer token", key(["Authorization: ", "Bearer "], 40)),
        ("assigned secret", key(["DB_PASS", "WORD="], 20)),
    ]
}

/// A run of characters that each of the keys has.
pub fn holds_a_key(text: &str) -> bool {
    text.to_lowercase().contains("q7xz2lm9")
}

/// Each of the user's messages in a delivery: its heading after the key, and its text. A cut has a heading of its own.
pub fn words(text: &str) -> Vec<(String, String)> {
    let all = framed("words", text).concat();
    let Some(opening) = all.get(.."--- 123456 ".len()) else { return Vec::new() };
    let entries = all.split(opening).skip(1).map(|entry| entry.split_once('\n').unwrap());
    entries.map(|(heading, text)| (heading.into(), text.strip_suffix('\n').unwrap_or(text).into())).collect()
}

pub fn texts_of_words(text: &str) -> Vec<String> {
    words(text).into_iter().map(|(_, text)| text).collect()
}
