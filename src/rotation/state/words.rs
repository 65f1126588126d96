//! Where the chain's messages from the user are kept. They are in a file of their own, so that an ordinary event need
//! not read them.

owner! {
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Words {
        /// Names the stored messages of the legs before this one. This leg's own are in its transcript.
        earlier: Option<String>,
        /// All that version 0.1.0 kept of them: the start of the chain's first prompt.
        first_prompt: Option<String>,
        /// The host has compacted, and the agent has not been given the words and the pins since.
        are_due: bool,
    }
}

impl Words {
    pub fn earlier(&self) -> Option<&str> {
        self.earlier.as_deref()
    }

    pub fn first_prompt(&self) -> Option<&str> {
        self.first_prompt.as_deref()
    }

    pub fn are_due(&self) -> bool {
        self.are_due
    }

    /// At a delivery. The messages under this key include all that were kept so far.
    pub fn replace(&mut self, key: Option<String>) {
        self.are_due = false;
        if key.is_some() {
            *self = Self::restore(key, None, false);
        }
    }

    pub fn context_was_compacted(&mut self) {
        self.are_due = true;
    }

    pub fn take_need_to_restate(&mut self) -> bool {
        std::mem::take(&mut self.are_due)
    }
}
