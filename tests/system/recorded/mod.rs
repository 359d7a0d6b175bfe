//! Checks on real recordings, which are not part of the project. `SPILLWATCH_SHARED` names the folder that has them.

mod grades;
mod logs;
mod machine;
mod scores;
mod whole_path;
