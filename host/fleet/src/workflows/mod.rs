//! What Temporal replays. A change to the order of what a workflow does breaks those that are open, so it needs
//! `ctx.patched`; `tests/fixtures/histories` holds a history of each kind to show that.

pub mod repair;
pub mod spending;

#[cfg(test)]
mod tests {
    use temporalio_client::WorkflowHistory;
    use temporalio_sdk::workflow_replayer::{WorkflowReplayer, WorkflowReplayerOptions};

    use super::repair::RepairWorkflow;
    use super::spending::SpendingWorkflow;

    #[tokio::test]
    async fn workflows_that_an_earlier_release_began_still_replay() {
        let options = WorkflowReplayerOptions::new().register_workflow::<RepairWorkflow>().unwrap();
        let replayer =
            WorkflowReplayer::new(options.register_workflow::<SpendingWorkflow>().unwrap().build()).unwrap();
        for json in [
            include_str!("../../../../tests/fixtures/histories/repair.json"),
            include_str!("../../../../tests/fixtures/histories/spending.json"),
        ] {
            replayer.replay_workflow(WorkflowHistory::from_json(json.as_bytes()).unwrap()).await.unwrap();
        }
    }
}
