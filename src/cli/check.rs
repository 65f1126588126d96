//! `rotate check FILE`

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use anyhow::{Context, Result};
use serde_json::json;

use super::{Finish, Format, current_settings, print_styled, warn};
use crate::handover::{self, Claims, Export, Fault, MAX_FILE_BYTES};
use crate::sys::files;
use crate::text::{grouped, printable};

pub fn run(file: &Path, format: Format) -> Result<Finish> {
    let is_stdin = file.as_os_str() == "-";
    let name = if is_stdin { "standard input".into() } else { printable(&file.to_string_lossy()) };
    let bytes = if is_stdin {
        files::read_stream(io::stdin().lock(), MAX_FILE_BYTES)
    } else {
        File::open(file).and_then(|file| files::read_open(file, MAX_FILE_BYTES))
    };
    let text = match bytes {
        Err(error) if error.kind() == ErrorKind::FileTooLarge => Err(Fault::oversized_file()),
        bytes => handover::decode(&bytes.with_context(|| format!("cannot read {name}"))?),
    };
    let settings = current_settings()?;
    settings.faults.iter().for_each(|fault| warn(fault));
    // The file may be an export, of which only the first part is the handover.
    let note = text.clone().and_then(|text| Ok(Export::read(&text)?.handover));
    let faults = match &note {
        Ok(note) => handover::check(note, settings.max_chars).err().unwrap_or_default(),
        Err(fault) => vec![fault.clone()],
    };

    let likely_secrets = Claims::of(text.as_deref().unwrap_or_default()).likely_secrets();
    let warnings: Vec<_> = likely_secrets.into_iter().map(|(line, kind)| Fault::likely_secret(kind, line)).collect();

    if !format.json && faults.len() + warnings.len() > 0 {
        let source = printable(&handover::secrets::redact(text.as_deref().unwrap_or_default()));
        let errors = faults.iter().map(|fault| render(Level::ERROR, fault, &name, &source));
        let warnings = warnings.iter().map(|warning| render(Level::WARNING, warning, &name, &source));
        print_styled(&errors.chain(warnings).collect::<Vec<_>>().join("\n\n"))?;
    }
    if format.json || faults.is_empty() {
        let chars = note.as_ref().ok().map(|note| note.chars().count());
        let report = json!({
            "valid": faults.is_empty(),
            "chars": chars,
            "max_chars": settings.max_chars,
            "faults": faults,
            "warnings": warnings,
        });
        let chars = grouped(chars.unwrap_or(0) as u64);
        let limit = grouped(settings.max_chars as u64);
        format.print(&report, || format!("{name} is valid and ready to hand over ({chars} of {limit} characters)."))?;
    }
    Ok(Finish::success_if(faults.is_empty()))
}

fn render(level: Level, fault: &Fault, name: &str, source: &str) -> String {
    let title = level.primary_title(&fault.message).id(fault.code);
    let group = match source.lines().nth(fault.line - 1) {
        Some(line) => {
            let snippet = Snippet::source(line).path(name).line_start(fault.line);
            title.element(snippet.annotation(AnnotationKind::Primary.span(0..line.len())))
        }
        None => title.element(Origin::path(name).line(fault.line)),
    };
    Renderer::styled().term_width(100).render(&[group.element(Level::HELP.message(&fault.fix))])
}
