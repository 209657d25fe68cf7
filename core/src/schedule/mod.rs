//! What runs when: the nodes that are due, a run's tasks for any scheduler, and Airflow's DAGs.

mod airflow;
mod due;
mod tasks;

pub(crate) use airflow::dags;
pub use airflow::{AirflowDag, AirflowTask, TaskGrouping};
pub(crate) use due::{failing, to_build, unready};
pub use tasks::RunTask;
pub(crate) use tasks::Tasks;
