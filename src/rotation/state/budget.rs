//! The budget that the user has given one chain with `/rotate budget`.

owner! {
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct ChainBudget {
        /// `None` if the settings apply.
        tokens: Option<u64>,
        /// The user has been told that the budget leaves no room to work.
        told_too_small: bool,
    }
}

impl ChainBudget {
    pub fn tokens(&self) -> Option<u64> {
        self.tokens
    }

    pub fn choose(&mut self, tokens: Option<u64>) {
        *self = Self { tokens, told_too_small: false };
    }

    /// A budget that the user has typed in this session wins over the earlier one's.
    pub fn inherit(&mut self, earlier: &Self) {
        if self.tokens.is_none() {
            self.tokens = earlier.tokens;
            self.told_too_small |= earlier.told_too_small;
        }
    }

    /// Returns true the first time.
    pub fn note_too_small(&mut self) -> bool {
        !std::mem::replace(&mut self.told_too_small, true)
    }
}
