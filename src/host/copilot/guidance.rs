//! The skills and slash commands in a Copilot session's events.

use super::row::Data;
use crate::handover::Guidance;
use crate::host::history::{Reading, without_base_directory};
use crate::rotation::Millis;
use crate::text::between;

/// Reads `skill.invoked`, or `skill.invoked_ref`, which the host writes for a text that it has recorded before.
pub fn read_skill(data: &Data, at: Option<Millis>, reading: &mut Reading) {
    let Some(name) = data.name.get() else { return };
    if name == "rotate" || data.plugin_name.get().as_deref() == Some("rotate") {
        return;
    }
    reading.chronicle.guided(Guidance::skill(&name, data.path.get().as_deref(), data.content()), at);
    reading.typed_skill = (data.trigger.get() == Some("user-invoked")).then_some(name);
}

/// The prompt that follows a typed skill has its text as the model got it, with the arguments filled in.
pub fn read_expansion(data: &Data, reading: &mut Reading) {
    let Some(name) = reading.typed_skill.take() else { return };
    let Some(prompt) = data.transformed_content.get() else { return };
    let opening = format!("<skill-context name=\"{name}\">\n");
    if let Some(text) = between(&prompt.0, &opening, "\n</skill-context>") {
        reading.chronicle.expanded(&name, without_base_directory(text).1);
    }
}
