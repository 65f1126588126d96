//! What rotate does after the user rewinds the conversation.
