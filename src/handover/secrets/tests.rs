use fastrand::Rng;

use super::common::contains;
use super::*;

const DRAWS: usize = 400;

/// Fills each `{n}` with n random letters and digits. `{n:hex}`, `{n:upper}`, `{n:base64}`, `{n:symbols}` and
/// `{n:punctuation}` draw from other characters. Gives the text, and what was drawn.
fn draw(form: &str, rng: &mut Rng) -> (String, Vec<String>) {
    let plain: String = ('a'..='z').chain('A'..='Z').chain('0'..='9').collect();
    let mut pieces = form.split('{');
    let mut text = pieces.next().unwrap().to_owned();
    let mut drawn = Vec::new();
    for piece in pieces {
        let Some((slot, rest)) = piece.split_once('}').filter(|_| piece.starts_with(char::is_numeric)) else {
            text += &format!("{{{piece}");
            continue;
        };
        let (length, alphabet) = slot.split_once(':').unwrap_or((slot, ""));
        let alphabet = match alphabet {
            "" => plain.clone(),
            "hex" => "0123456789abcdef".into(),
            "upper" => ('A'..='Z').chain('2'..='7').collect(),
            "base64" => format!("{plain}+/"),
            "symbols" => format!("{plain}!@#$%^&*"),
            "punctuation" => format!("{plain}!@#$%^&*()-_=+[]{{}};:,.<>?/|~"),
            other => panic!("no alphabet {other}"),
        };
        let value: String =
            (0..length.parse().unwrap()).map(|_| char::from(*rng.choice(alphabet.as_bytes()).unwrap())).collect();
        text += &format!("{value}{rest}");
        drawn.push(value);
    }
    (text, drawn)
}

/// In how many of 100 draws no four drawn characters in a row are left, and the text passes a further test.
fn percent_masked(form: &str, passes: impl Fn(&str) -> bool) -> f64 {
    let mut rng = Rng::with_seed(1);
    let is_masked = |_: &usize| {
        let (text, drawn) = draw(form, &mut rng);
        let redacted = redact(&text);
        let is_left = |value: &String| value.as_bytes().windows(4).any(|part| contains(redacted.as_bytes(), part));
        !drawn.iter().any(is_left) && passes(&text)
    };
    (0..DRAWS).filter(is_masked).count() as f64 * 100.0 / DRAWS as f64
}

#[test]
fn a_likely_secret_is_masked_95_times_in_100_and_is_never_sure() {
    let forms = [
        "DB_PASSWORD={12}",
        "DB_PASSWORD={12:symbols}",
        "DB_PASSWORD={12:punctuation}",
        "export PGPASSWORD='{16:punctuation}'",
        "password: {12:symbols}",
        "The password is {12}.",
        "the password for the test server is {12}",
        "密码：{12}",
        "Here is the API key:\n```\n{32}\n```",
        "-H 'Cookie: theme=dark; connect.sid={32}'",
        "**Password:** {12}",
        "**API key**: `{32}`",
        "my api key is {32:hex}",
        "Use this token: {32}",
        "API_KEY_PROD={32}",
        "GROQ_KEY={32:hex}",
        "HEROKU_API_KEY={8:hex}-{4:hex}-{4:hex}-{4:hex}-{12:hex}",
        "SECRET_KEY_BASE={64:hex}",
        "SECRET_KEY = 'django-insecure-{50:punctuation}'",
        "apiKey := \"{32}\"",
        "const API_KEY: &str = \"{32}\";",
        "var apiKey string = \"{32}\"",
        "'client_secret' => '{32}',",
        "os.environ[\"AUTH_TOKEN\"] = \"{32}\"",
        "define('DB_PASSWORD', '{16:symbols}');",
        r#"{\"client_secret\": \"{32}\"}"#,
        r#""A=1\nDB_PASS={16}\nB=2""#,
        "ENV API_KEY {32}",
        "- name: API_KEY\n  value: {32}",
        "api_key: >-\n  {32}",
        r#"{"name": "API_KEY", "value": "{32}"}"#,
        r#"<add key="Password" value="{16}" />"#,
        "<password>{16}</password>",
        "| API_KEY | {32} |",
        "client-key-data: {200:base64}",
        "//registry.example/:_authToken={36}",
        "AWS_SECRET_ACCESS_KEY={40:base64}",
        "aws configure set aws_secret_access_key {40}",
        "AccountName=a;AccountKey={86:base64}==;EndpointSuffix=b",
        "Server=db;User Id=sa;Password={14};",
        "machine a login b password {16}",
        "run --token {32}",
        "curl -s -u admin:{16} https://a",
        "mysql -u root -p{16} app",
        "docker login -u me -p {16}",
        "redis-cli -a {16} ping",
        "zip -r -P {16} a.zip a",
        "echo {16} | docker login -u me --password-stdin",
        "printf '%s' \"{16}\" | gh auth login --with-token",
        "echo -n '{16}'|sudo -S make install",
        "Authorization: Basic {32:base64}",
        "-H \"Authorization: Bearer {40:hex}\"",
        "-H 'X-Api-Key: {32}'",
        "https://a/b?sv=1&sig={44}&se=2",
        "https://a/b?access_token={32}",
        "postgres://app:{8}${8}@db/app",
        "redis://:{16:symbols}@cache:6379",
        "https://{40:hex}@git.host/a.git",
        "eyJ{20}.eyJ{40}.{43}",
        "bot123456789:AA{33}",
    ];
    let rates = forms.map(|form| (form, percent_masked(form, |text| sure(text).is_empty())));
    let too_low: Vec<_> = rates.iter().filter(|(_, percent)| *percent < 95.0).collect();
    assert!(too_low.is_empty(), "{too_low:?}");
}

#[test]
fn a_sure_secret_is_found_99_times_in_100() {
    let mut forms = vec![("Google OAuth token", "ya29.{120}".to_owned()), ("GitLab token", "glrt-{20}".to_owned())];
    for (kind, prefix, length) in vendors::all() {
        let alphabet = match kind {
            "JSON web token" | "Twilio key" | "Telegram token" => continue,
            "AWS access key" => ":upper",
            "Databricks token" => ":hex",
            _ => "",
        };
        forms.push((kind, format!("Use {prefix}{{{length}{alphabet}}}.")));
    }
    for (kind, form) in forms {
        let percent = percent_masked(&form, |text| sure(text).iter().map(|(_, kind)| *kind).eq([kind]));
        assert!(percent >= 99.0, "{form}: {percent}");
    }
}

#[test]
fn only_the_secret_is_masked() {
    let armour = |word: &str| format!("-----{word} RSA {} KEY-----", "PRIVATE");
    let begin = armour("BEGIN");
    let end = armour("END");
    for (form, expected) in [
        (format!("a\n{begin}\n{{64:base64}}\n{{64:base64}}\n{{9}}=\n{end}\nb"), "a\n[redacted private key]\n\n\n\n\nb"),
        (format!(r#""{begin}\n{{64:base64}}\n{{20}}\n{end}\n", b"#), r#""[redacted private key]\n", b"#),
        (
            format!("{begin}\n{{64}}\n{{64}}\nIt stops here. Never push."),
            "[redacted private key]\n\n\nIt stops here. Never push.",
        ),
        ("Private-Lines: 1\n{64}\nb".into(), "[redacted private key]\n\nb"),
        ("GH_TOKEN=ghp_{36}, then".into(), "GH_TOKEN=[redacted GitHub token], then"),
        (r"log\nghp_{36} %3Dghp_{36}".into(), r"log\n[redacted GitHub token] %3D[redacted GitHub token]"),
        ("?password={16}&user=me".into(), "?password=[redacted assigned secret]&user=me"),
        ("[\"DB_PASS={16}\",\"A=1\"]".into(), "[\"DB_PASS=[redacted assigned secret]\",\"A=1\"]"),
        ("password=Tr0ub4dor-x9".into(), "password=[redacted assigned secret]"),
        ("ship --password myDog_Rex1987 now".into(), "ship --password [redacted assigned secret] now"),
        ("The password is hunter2.".into(), "The password is [redacted assigned secret]."),
        ("DB_PASSWORD=myDog_Rex1987".into(), "DB_PASSWORD=[redacted assigned secret]"),
        ("password: Summer2024!".into(), "password: [redacted assigned secret]"),
    ] {
        assert_eq!(redact(&draw(&form, &mut Rng::with_seed(1)).0), expected);
    }
}

#[test]
fn ordinary_text_holds_no_secret_of_either_grade() {
    let mut rng = Rng::with_seed(1);
    let [aws_example, placeholder] = [["AKIA", "IOSFODNN7EXAMPLE"].concat(), format!("ghp_{}", "x".repeat(36))];
    for form in [
        r#"{"url":"http://localhost:3000","email":"test@example.com"}"#,
        "docker://node:20-alpine@sha256:{64:hex}",
        "tlsSecret: wildcard-tls-2h9d7k5f8m",
        &aws_example,
        "aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
        &placeholder,
        "github_pat_validation_rejects_expired_tokens",
        "IDEMPOTENCY_KEY={8:hex}-{4:hex}-{4:hex}-{4:hex}-{12:hex}",
        "commit {40:hex}, session {8:hex}-{4:hex}-{4:hex}-{4:hex}-{12:hex}, toolu_{24}, sha512-{86:base64}==",
        "Fixed the token: {40:hex}. secret: {8:hex}-{4:hex}-{4:hex}-{4:hex}-{12:hex}",
        "git checkout fix/refresh-token {40:hex}; reset password {8:hex}; USDC_TOKEN=0x{40:hex}",
        "TOKEN_EXPIRES_AT=2024-01-15T10:00:00Z S3_KEY=uploads/2024/{12:hex}.png STORAGE_KEY=\"app:v2:user\"",
        "nextPageToken={32} PUBLIC_KEY={44} API_KEY_ID={20} cache_key: {32}",
        "API_KEY=$API_KEY TOKEN=${{ secrets.GITHUB_TOKEN }} password=<your password> DB_PASSWORD=$(cat pw.txt)",
        "secret: process.env.SESSION_SECRET, api_key: ANTHROPIC_API_KEY_FROM_VAULT, max_token=1000000000000",
        "postgres://user:password@localhost/db https://user:$PASS@host git@example.com:a/b.git http://a:80/@me",
        "the task-scheduler-configuration-for-the-new-deployment branch, a Bearer authentication-scheme-in-the-header",
        "const token = getUserIdByApiKey(req), apiKey: myOpenAiApiKey, secret: k8s-oauth2-proxy",
        "token: src/oauth2/v1beta1/token.go, password: Option<String>, password = form.password2, PWD=/home/me/v2",
        "The password is required. POSTGRES_PASSWORD=postgres; mkdir -p build2024; docker run -p 8080:8080",
        "Set it to sk-ant-your-api-key-goes-here first, or ghp_abcdefghijklmnopqrstuvwxyz0123456789.",
        "The file starts with -----BEGIN PRIVATE KEY----- since {40:hex}; keys start with sk-ant- or ghp_.",
    ] {
        for _ in 0..100 {
            let text = draw(form, &mut rng).0;
            assert_eq!(redact(&text), text);
        }
    }
}

/// A search that is not linear would take hours over any of these.
#[test]
fn a_megabyte_of_near_misses_is_read_to_its_end() {
    let key = draw("ghp_{36}", &mut Rng::with_seed(1)).0;
    let pieces = "token=|A_PASS=|password:\"|password&|pwd=a&|sk-ant-|AIza-|eyJ.|://a:|BEGIN PRIVATE KEY |key |curl -u |mysql -p";
    for piece in pieces.split('|') {
        let text = format!("{}\n{key}", piece.repeat(1_000_000 / piece.len()));
        assert!(redact(&text).ends_with("\n[redacted GitHub token]"), "{piece}");
    }
}

#[test]
fn a_key_that_a_mask_brings_together_is_masked_too() {
    let opening = concat!("-----BEGIN ", "OPENSSH PRIVATE KEY-----");
    let data = "q7Xz2Lm9Kp4Vb8Nc3Rt6Wy1Hd5Gf0Js".repeat(2);
    let text = format!("{opening}\n{opening}\n{data}\n{}\n{data}\n", "and so on, ".repeat(8));
    assert_eq!(sure(&text).len(), 1);
    assert!(mask_once(&text).contains(&data));
    assert_eq!(redact(&text), "[redacted private key]\n\n\n\n\n");
}
