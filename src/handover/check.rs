//! Checks a handover's format, and reports all of its faults at once.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::outline::{self, Chapter};
use super::step_one::{first_visible, step_one};
use super::{Fault, FirstStep, Section, secrets};
use crate::text::{excerpt, line_of};

/// More secrets than this would not fit in a hook's output. The check after the next write reports the rest.
pub(super) const MAX_NAMED_SECRETS: usize = 40;

/// What is known of a valid handover.
#[derive(Debug, PartialEq)]
pub struct Checked {
    /// The start of the Goal section, as one line.
    pub goal: String,
    pub chars: usize,
    pub first_step: FirstStep,
}

/// Checks a text whose line ends are `\n`. Faults come in line order, and their number is bounded.
pub fn check(text: &str, max_chars: usize) -> Result<Checked, Vec<Fault>> {
    let start = outline::after_front_matter(text);
    let note = Note { text, start, chapters: outline::chapters_from(text, start) };
    let chars = text.chars().count();

    let mut faults = Vec::from_iter(note.title_fault());
    for section in Section::ALL {
        faults.extend(note.section_faults(section));
    }
    faults.extend(note.order_faults());
    let secrets = secrets::sure(text).into_iter().take(MAX_NAMED_SECRETS);
    faults.extend(secrets.map(|(range, kind)| Fault::secret(kind, line_of(text, range.start))));
    if chars > max_chars {
        faults.push(Fault::too_long(chars, max_chars, note.longest()));
    }
    faults.sort_by_key(|fault| fault.line);

    if !faults.is_empty() {
        return Err(faults);
    }
    let goal = excerpt(&secrets::redact(&outline::prose(note.body_of(Section::Goal))), 120);
    let step = step_one(note.body_of(Section::NextSteps)).unwrap_or_default();
    Ok(Checked { goal, chars, first_step: FirstStep::of(&step) })
}

struct Note<'a> {
    text: &'a str,
    /// The offset just after the front matter.
    start: usize,
    chapters: Vec<Chapter>,
}

impl Note<'_> {
    fn all(&self, section: Section) -> impl Iterator<Item = &Chapter> {
        self.chapters.iter().filter(move |chapter| chapter.section() == Some(section))
    }

    fn body(&self, chapter: &Chapter) -> &str {
        &self.text[chapter.body.clone()]
    }

    fn body_of(&self, section: Section) -> &str {
        self.all(section).next().map_or("", |chapter| self.body(chapter))
    }

    fn line(&self, chapter: &Chapter) -> usize {
        line_of(self.text, chapter.heading.start)
    }

    fn title_fault(&self) -> Option<Fault> {
        let first = self.start + first_visible(&self.text[self.start..]).unwrap_or(0);
        let line = line_of(self.text, first);
        match self.chapters.iter().find(|chapter| chapter.is_title()) {
            None => Some(Fault::no_title(line)),
            Some(title) => (first < title.heading.start).then(|| Fault::before_title(line)),
        }
    }

    fn section_faults(&self, section: Section) -> Vec<Fault> {
        let mut chapters = self.all(section);
        let Some(chapter) = chapters.next() else { return vec![self.missing(section)] };
        let mut faults = Vec::new();
        if let Some(second) = chapters.next() {
            faults.push(Fault::doubled(section, self.line(second), self.line(chapter)));
        }
        let body = self.body(chapter);
        let prose = outline::prose(body);
        let step = if section == Section::NextSteps { step_one(body) } else { None };
        if prose.is_empty() && step.is_none() {
            faults.push(Fault::empty(section, self.line(chapter)));
            return faults;
        }

        let first = first_visible(body).unwrap_or(0);
        let step_line = step.as_deref().and_then(|step| step.lines().next()).unwrap_or_default();
        let is_only_placeholder = is_placeholder(&prose) || is_placeholder(step_line.trim_end());
        if let Some(offset) = body.find(&format!("<{}>", section.holds())).or(is_only_placeholder.then_some(first)) {
            faults.push(Fault::template(section, line_of(self.text, chapter.body.start + offset)));
        }
        if section == Section::NextSteps && step.is_none() {
            faults.push(Fault::no_first_step(line_of(self.text, chapter.body.start + first)));
        }
        faults
    }

    /// The fault for a missing section. It points at a line that looks like an attempt at the heading, or else at the
    /// place where the section belongs.
    fn missing(&self, section: Section) -> Fault {
        let names_section = |line: &str| line.contains(['#', '*']) && Section::named(line) == Some(section);
        if let Some(index) = self.text.lines().position(names_section) {
            return Fault::not_a_heading(section, index + 1);
        }
        let next = self.chapters.iter().find(|chapter| chapter.section() > Some(section));
        Fault::missing(section, next.map_or(self.text.lines().count().max(1), |chapter| self.line(chapter)))
    }

    /// Reports as few sections as possible: it finds the largest set that is in order, and reports the others. Each
    /// `choice` is a bit mask of the sections found.
    fn order_faults(&self) -> Vec<Fault> {
        let mut found: Vec<_> =
            Section::ALL.into_iter().filter_map(|section| Some((section, self.all(section).next()?))).collect();
        found.sort_by_key(|(_, chapter)| chapter.heading.start);
        let picked = |choice: u32| found.iter().enumerate().filter(move |(index, _)| choice & (1 << index) != 0);
        let everything = (1 << found.len()) - 1;
        let in_order = (0..=everything)
            .filter(|&choice| picked(choice).is_sorted_by_key(|(_, (section, _))| *section))
            .max_by_key(|choice| choice.count_ones());
        picked(everything ^ in_order.unwrap_or(0))
            .map(|(_, (section, chapter))| Fault::misplaced(*section, self.line(chapter)))
            .collect()
    }

    /// The name, size and line of the longest section.
    fn longest(&self) -> Option<(&str, usize, usize)> {
        let sizes = self.chapters.iter().map(|chapter| (chapter, self.body(chapter).trim().chars().count()));
        let (chapter, size) = sizes.max_by_key(|(_, size)| *size)?;
        Some((chapter.section().map_or(&chapter.name, |section| section.title()), size, self.line(chapter)))
    }
}

/// Whether a text is only a placeholder, such as `TODO` or `<describe the goal>`.
fn is_placeholder(prose: &str) -> bool {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)^(?:todo|tbd|\.\.\.|\xE2\x80\xA6|<[^<>]* [^<>]*>|\{\{[^{}]*\}\})[.:]?$")
            .expect("a valid pattern")
    });
    PLACEHOLDER.is_match(prose.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::handover::Claims;

    fn note(steps: &str) -> String {
        let section = |section: Section| {
            format!("## {}\n{}\n\n", section.title(), if section == Section::NextSteps { steps } else { "Text." })
        };
        format!("# Handover\n{}", Section::ALL.map(section).concat())
    }

    #[test]
    fn step_one_is_read_alike_however_it_is_numbered() {
        let forms = "1. @¦1) @¦1.) @¦1: @¦1 - @¦1 — @¦(1) @¦[1] @¦#1: @¦01. @¦1\\. @¦1.@¦1.\t@¦    1. @¦1.\n   @¦> 1. @¦\
            **1.** @¦**1.**@¦**1**. @¦**1** @¦**1. @**¦1. **@**¦_1. @_¦<b>1.</b> @¦1. <!-- now --> @¦1. ### @¦\
            ### 1. @¦### 1. @\nIn `a.py`.¦#### 1 @¦### Step 1: @¦### Step 1\n@¦### Step 1\n\n- @¦## 1. @\nMore.\n## 2. Then¦\
            Step 1: @¦STEP 1. @¦Step 1 @¦Step #1 - @¦Step one: @¦**Step 1:** @¦**Step 1** – @¦**Step 1**\n@¦\
            - [ ] 1. @¦1. [ ] @¦- [x] **Step 1:** @¦- 1. @¦* **1)** @¦• 1. @¦👉 1. @¦1. @\n2. Then¦1.\n   - @¦\
            １．@¦（１）@¦1、@¦一、@¦① @¦❶ @¦1\u{fe0f}\u{20e3} @¦١. @¦1.\u{a0}@¦第一步：@¦步骤1：@¦ステップ１：@¦\
            Schritt 1: @¦Étape 1 : @¦Шаг 1. @¦Phase 1: @¦| # | Step |\n|---|---|\n| 1 | @";
        for form in forms.split('¦') {
            for (words, expected) in
                [("Fix it", FirstStep::Work), ("Done", FirstStep::Done), ("Ask the user", FirstStep::AskTheUser)]
            {
                let text = note(&form.replace('@', words));
                let has_more = form.contains("Then") || form.contains("a.py");
                let expected = if has_more { FirstStep::Work } else { expected };
                assert_eq!(check(&text, 8000).map(|checked| checked.first_step), Ok(expected), "{form:?}");
                assert_eq!(Claims::of(&text).first_step(), words, "{form:?}");
            }
            let faults = check(&note(&form.replace('@', "TODO")), 8000).unwrap_err();
            assert_eq!(Vec::from_iter(faults.iter().map(|fault| fault.code)), ["template-text"], "{form:?}");
        }
    }

    #[test]
    fn a_one_that_numbers_no_step_is_refused() {
        let openings = "1 test fails¦1.5 GB¦1:30 is late¦1-2 hours¦1-based¦10. Go¦11) Go¦v1. Go¦Fix 1 test¦Step 2: Go¦\
            Step 12: Go¦### 2. Go\nNow.¦- [ ] Go¦一些事情¦Step 1:\nStep 2: Go";
        for opening in openings.split('¦') {
            let faults = check(&note(opening), 8000).expect_err(opening);
            assert_eq!(Vec::from_iter(faults.iter().map(|fault| fault.code)), ["first-step"], "{opening:?}");
        }
    }

    #[test]
    fn the_lines_that_are_copied_from_a_handover_are_masked() {
        let text = note("1. Set DB_PASSWORD=hunter22").replacen("Text.", "Set DB_PASSWORD=hunter22", 1);
        let masked = "Set DB_PASSWORD=[redacted assigned secret]";
        assert_eq!([check(&text, 8000).unwrap().goal, Claims::of(&text).first_step()], [masked; 2]);
    }
}
