//! xerj's code tools: ranking, verification and resolution above the engine.
