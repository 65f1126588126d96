//! The real limit of each model that a provider has refused as too long.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Store;
use super::batch::Batch;
use super::envelope::{self, Storable};
use crate::rotation::{DAY, Millis};
use crate::sys::{self, files};
use crate::text::digest;

const FOLDER: &str = "models";
/// rotate stays below a limit that it knows, so it would never see one being raised.
const TRUSTED_FOR: Millis = 30 * DAY;

#[derive(Serialize, Deserialize)]
struct ModelLimit {
    model: String,
    tokens: u64,
}

impl Storable for ModelLimit {}

impl Store {
    /// Finding out the model takes a look at the transcript, so that is done only if any limit is known.
    pub fn model_limit(&self, model: impl FnOnce() -> Option<String>) -> Option<u64> {
        self.root.join(FOLDER).metadata().ok()?;
        let file = self.model_file(&model()?);
        files::modified(&file).filter(|learned| sys::now() - learned < TRUSTED_FOR)?;
        Some(envelope::load::<ModelLimit>(&file).ok()??.tokens)
    }

    fn model_file(&self, model: &str) -> PathBuf {
        self.digest_file(FOLDER, &digest(model.as_bytes()))
    }
}

impl Batch<'_> {
    pub fn set_model_limit(&mut self, model: &str, tokens: u64) -> Result<()> {
        self.put(&self.store.model_file(model), &ModelLimit { model: model.to_owned(), tokens })
    }
}
