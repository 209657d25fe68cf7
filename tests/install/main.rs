//! A user's program: builds the project in the working directory.

use weirline::{OpenOptions, Project, RunOptions};

fn main() -> weirline::Result<()> {
    let project = Project::open(".", OpenOptions::default())?;
    let result = project.build(RunOptions::default())?;
    assert!(result.success, "{result:?}");
    Ok(())
}
