//! Transcripts in which the user rewound the conversation.
