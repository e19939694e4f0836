//! Requests and files whose cost must stay bounded.
