//! Holds the schema and the manual's table to the table of settings.

use expect_test::expect_file;
use serde_json::{Map, Value, json};

use super::table::{Author, KEYS, Key, Settings};
use crate::text::grouped;

fn default(key: &Key) -> Value {
    (key.get)(&Settings::default())
}

#[test]
fn the_schema_is_made_from_the_settings() {
    let mut properties = Map::from_iter([("$schema".into(), json!({ "type": "string" }))]);
    for key in KEYS {
        let mut property = (key.schema)();
        property["description"] = json!(key.plain_meaning());
        property["default"] = default(key);
        properties.insert(key.name.into(), property);
    }
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "rotate's settings",
        "type": "object",
        "additionalProperties": false,
        "allowComments": true,
        "allowTrailingCommas": true,
        "properties": properties,
    });
    expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/docs/settings.schema.json")].assert_eq(&format!("{schema:#}\n"));
}

#[test]
fn the_manuals_table_is_made_from_the_settings() {
    const HEADER: &str = "| Key | Default | Values | Meaning |\n|---|---|---|---|\n";
    let code = |value: &Value| format!("`{}`", value.as_str().map_or(value.to_string(), str::to_owned));
    let row = |key: &Key| {
        let schema = (key.schema)();
        let number = |name: &str| schema[name].as_u64().map(grouped);
        let values = match (schema["enum"].as_array(), number("minimum").zip(number("maximum")), number("maxLength")) {
            (Some(options), ..) => Vec::from_iter(options.iter().map(code)).join(", "),
            (_, Some((least, most)), _) => format!("{least} to {most}"),
            (.., Some(chars)) => format!("Up to {chars} characters, or {} names", schema["maxItems"]),
            _ => "`true`, `false`".into(),
        };
        let default = if default(key) == "" { "None".into() } else { code(&default(key)) };
        format!("| `{}` | {default} | {values} | {} |\n", key.name, key.meaning)
    };
    let page = expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/docs/settings.md")];
    let text = page.data();
    let (before, table) = text.split_once(HEADER).unwrap();
    let after = &table[table.find("\n#").unwrap()..];
    page.assert_eq(&format!("{before}{HEADER}{}{after}", KEYS.iter().map(row).collect::<String>()));
}

#[test]
fn each_key_takes_its_default_and_just_the_range_that_the_schema_gives() {
    for key in KEYS {
        let set = |text: &str| (key.set)(&mut Settings::default(), text, Author::User);
        let (schema, default) = ((key.schema)(), default(key));
        assert_eq!(set(default.to_string().trim_matches('"')), Ok(default), "{}", key.name);
        if let Some((least, most)) = schema["minimum"].as_i64().zip(schema["maximum"].as_i64()) {
            let takes = |number: i64| (key.set)(&mut Settings::default(), &number.to_string(), Author::User).is_ok();
            assert_eq!([least - 1, least, most, most + 1].map(takes), [false, true, true, false], "{}", key.name);
        }
    }
}
