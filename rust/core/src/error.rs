//! What can go wrong.

/// Why a call gave no result.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The data, a setting or a saved tree cannot be used. The text names the cause.
    #[error("{0}")]
    Invalid(String),
    /// [`Run::cancel`](crate::Run::cancel) was called.
    #[error("the work was cancelled")]
    Cancelled,
}

/// The result of any fallible call in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    }};
}
pub(crate) use ensure;
