//! Keys whose vendor gave them a form of their own.

use std::sync::LazyLock;

use super::common::{Grade, Secret, run_of};
use super::randomness::{could_be_generated, is_example};

/// One form a line: the kind, the prefixes, the least number of characters after a prefix, and any characters that may
/// stand among those besides letters and digits. `=40` asks for exactly that number, where the prefix says too little.
///
/// This is a text and not an array, because every pointer in an array has to be relocated whenever the program starts.
const FORMS: &str = "\
1Password token|ops_eyJ|100|+/=_-
Adobe secret|p8e-|32|_-
age key|AGE-SECRET-KEY-1|58|
Alibaba access key|LTAI|=20|
Anthropic key|sk-ant-|20|_-
Artifactory token|AKCp|=69|
Artifactory token|cmVmd|=59|
Atlassian token|ATATT3 ATCTT3|100|_-=
Atlassian token|ATBB|=32|
AWS access key|AKIA ASIA ABIA ACCA|=16|
AWS Bedrock key|ABSK bedrock-api-key-|100|+/=
Azure client secret|Q~|31|._-~
Brevo key|xkeysib- xsmtpsib-|64|-
Buildkite token|bkua_|40|
CircleCI token|CCIPAT_ CCIPRJ_|40|_
Cloudflare key|v1.0-|170|-
Databricks token|dapi|=32|
DigitalOcean token|dop_v1_ doo_v1_ dor_v1_|64|
Discord webhook|discord.com/api/webhooks/ discordapp.com/api/webhooks/|70|/_-
Docker token|dckr_pat_ dckr_oat_|24|_-
Doppler token|dp.pt. dp.st. dp.sa. dp.ct.|40|._-
Duffel token|duffel_live_ duffel_test_|43|_-=
Dynatrace token|dt0c01.|80|.
EasyPost key|EZAK EZTK|=54|
Figma token|figd_|40|_-
Flutterwave key|FLWSECK- FLWSECK_TEST-|32|-
Fly.io token|fo1_ fm1a_ fm1r_ fm2_|43|+/=_-
Frame.io token|fio-u-|64|_-=
GitHub token|ghp_ gho_ ghu_ ghs_ ghr_ github_pat_|30|_
GitLab token|glpat- glrt- gldt- glcbt- glptt- glft- glffct- glimt- glagent- gloas- glsoat- GR1348941|20|._-
Google API key|AIza|=35|_-
Google OAuth secret|GOCSPX-|24|_-
Google OAuth token|ya29. 1//0|40|._-
Grafana token|glsa_ glc_ eyJrIjoi|32|+/=_
Groq key|gsk_|48|
Heroku key|HRKU-|36|_-
HubSpot token|pat-na1- pat-eu1-|36|-
Infracost key|ico-|=32|
LangSmith key|lsv2_pt_ lsv2_sk_|32|_
Linear key|lin_api_ lin_oauth_|40|
Mapbox token|sk.eyJ|60|._-
Meta token|EAAM EAAC|100|
Netlify token|nfp_|36|
New Relic key|NRAK- NRII-|27|_-
Notion token|ntn_|40|
NVIDIA key|nvapi-|60|_-
OpenAI key|sk-proj- sk-svcacct- sk-admin-|32|_-
OpenAI key|sk-|32|
OpenRouter key|sk-or-v1-|32|
OpenShift token|sha256~|=43|_-
package registry token|npm_ hf_ api_org_ rubygems_ CLOJARS_|30|
package registry token|pypi-AgE|40|_-
package registry token|oy2|=43|
Perplexity key|pplx-|40|
Pinecone key|pcsk_|50|_
PlanetScale token|pscale_tkn_ pscale_pw_ pscale_oauth_|32|._-=
Postman key|PMAK-|50|-
Prefect key|pnu_ pnb_|36|
Pulumi token|pul-|40|
ReadMe key|rdme_|70|
Replicate token|r8_|=37|
SendGrid key|SG.|60|._-=
Sentry token|sntrys_ sntryu_|60|+/=_
Shippo token|shippo_live_ shippo_test_|40|
Shopify token|shpat_ shpca_ shppa_ shpss_|32|
Slack token|xoxa- xoxb- xoxc- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-|17|-
Slack token|hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/|30|/
SonarQube token|squ_ sqp_ sqa_|40|
Sourcegraph token|sgp_|40|_
Square token|sq0atp- sq0csp-|22|_-
Square token|EAAA|=60|_-
Stripe key|sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_|16|
Supabase key|sbp_ sb_secret_|30|_-
Tailscale key|tskey-|30|-
Teams webhook|.webhook.office.com/webhookb2/|100|/@_-
Telegram token|:AA|=33|_-
Terraform token|.atlasv1.|60|_-=
Twilio key|SK|=32|
Vault token|hvs. hvb. hvr.|24|_-
xAI key|xai-|60|
JSON web token|eyJ|36|._-";

/// These forms also fit things that are no secret.
fn grade(kind: &str) -> Grade {
    if matches!(kind, "JSON web token" | "Twilio key" | "Telegram token") { Grade::Likely } else { Grade::Sure }
}

struct Form {
    kind: &'static str,
    prefix: &'static [u8],
    length: usize,
    is_exact: bool,
    punctuation: &'static [u8],
}

/// The forms, by the first byte of their prefix.
fn read_forms() -> [Vec<Form>; 256] {
    let mut forms = [const { Vec::new() }; 256];
    for line in FORMS.lines() {
        let [kind, prefixes, length, punctuation] = line.split('|').collect::<Vec<_>>()[..] else {
            panic!("a form has four fields: {line}")
        };
        let is_exact = length.starts_with('=');
        let length = length.trim_start_matches('=').parse().expect("a form's length is a number");
        for prefix in prefixes.split(' ').map(str::as_bytes) {
            let form = Form { kind, prefix, length, is_exact, punctuation: punctuation.as_bytes() };
            forms[usize::from(prefix[0])].push(form);
        }
    }
    forms
}

pub fn find(text: &[u8]) -> Vec<(Secret, Grade)> {
    static BY_FIRST_BYTE: LazyLock<[Vec<Form>; 256]> = LazyLock::new(read_forms);
    let by_first_byte = &*BY_FIRST_BYTE;
    let mut found = Vec::new();
    let mut at = 0;
    while at + 1 < text.len() {
        let forms = &by_first_byte[usize::from(text[at])];
        if forms.is_empty() || !may_start_key(&text[..at], &text[at..]) {
            at += 1;
            continue;
        }
        let mut candidates = forms.iter().filter(|form| form.prefix[1] == text[at + 1]);
        let Some((form, body)) = candidates.find_map(|form| Some((form, form.body(&text[at..])?))) else {
            at += 1;
            continue;
        };
        let end = at + form.prefix.len() + body.len();
        if form.is_real(body) {
            found.push(((at..end, form.kind), grade(form.kind)));
        }
        // A placeholder is skipped too, so that no byte is judged twice.
        at = end;
    }
    found
}

/// A key starts a word. An escape such as `\n`, `%3D` or a colour code may stand directly before it.
fn may_start_key(before: &[u8], key: &[u8]) -> bool {
    match before {
        // These marks stand within a key, not at its start.
        _ if matches!(key, [b'.' | b':', ..] | [b'Q', b'~', ..]) => true,
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'0'..=b'9', _] | [.., b'\\', b'u', _, _, _, _] => true,
        [.., b'[' | b';', b'0'..=b'9', b'm'] | [.., b'[' | b';', b'0'..=b'9', b'0'..=b'9', b'm'] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

impl Form {
    /// What follows the prefix, if the text starts with this form.
    fn body<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        let rest = text.strip_prefix(self.prefix)?;
        let rest = if self.is_exact { &rest[..rest.len().min(self.length + 1)] } else { rest };
        let body = run_of(rest, |byte| byte.is_ascii_alphanumeric() || self.punctuation.contains(&byte));
        if body.len() < self.length {
            return None;
        }
        if self.is_exact {
            // Encoded data holds every short prefix somewhere.
            let is_within_data = matches!(rest.get(self.length), Some(b'+' | b'='));
            return (body.len() == self.length && !is_within_data).then_some(body);
        }
        // A full stop at the end belongs to the sentence.
        Some(body.strip_suffix(b".").unwrap_or(body))
    }

    fn is_real(&self, body: &[u8]) -> bool {
        let has_its_shape = match self.kind {
            "AWS access key" => !body.iter().any(u8::is_ascii_lowercase),
            "Databricks token" | "Twilio key" => body.iter().all(u8::is_ascii_hexdigit),
            "JSON web token" => body.split(|&byte| byte == b'.').filter(|part| part.len() >= 8).count() >= 3,
            _ => true,
        };
        has_its_shape && could_be_generated(body) && !is_example(body)
    }
}

/// Each form's kind, prefix and least length.
#[cfg(test)]
pub fn all() -> Vec<(&'static str, String, usize)> {
    let forms = read_forms().into_iter().flatten();
    forms.map(|form| (form.kind, String::from_utf8_lossy(form.prefix).into_owned(), form.length)).collect()
}
