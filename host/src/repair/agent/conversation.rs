//! An attempt by an agent that speaks ACP: what the client is told, and the fault when it fails.

use mendgate_engine::{Bench, Cost, Fault, Redactor, RepairRequest};

use super::Agent;
use super::acp::{AcpSettings, Client, Ending, Orders, Trouble};
use super::endpoint::fault_code;
use crate::exec::{AgentCommand, AgentOutput};
use crate::repair::command::{fault_in_own_words, how_it_ended};
use crate::repair::proxy::Proxies;

impl Agent {
    /// In the output, what the agent said to the user stands for standard output.
    pub(super) fn converse(
        &self,
        settings: &AcpSettings,
        command: AgentCommand<'_>,
        request: &RepairRequest,
        bench: &dyn Bench,
        keys: &[String],
        proxies: &Proxies,
    ) -> Result<(AgentOutput, Option<Ending>), Fault> {
        let redactor = Redactor::new(keys.to_vec());
        let whose =
            if request.candidates > 1 { format!("candidate {}, ", request.candidate) } else { String::new() };
        let show = |line: &str| bench.show(&format!("{whose}{}", redactor.redact(line)));
        let passed_limit = |reported: Cost| {
            let cost = self.counted(reported, proxies.tokens());
            request.limit_reached_by(self.price.map_or(cost, |price| price.applied_to(cost)))
        };
        let mut client = Client::new(Orders {
            settings,
            model: self.model_to_choose(),
            is_sandboxed: self.is_sandboxed(),
            passed_limit: &passed_limit,
            show: &show,
        });
        let output = self.session.talk_to_agent(bench.checkpoint(), command, &mut client)?;
        Ok((output, Some(client.end())))
    }

    /// The fault for `trouble`. An agent that a limit ended in its turn has made an attempt, and gives `None`.
    pub(super) fn failure_in(
        &self,
        trouble: Trouble,
        output: &AgentOutput,
        redactor: &Redactor,
    ) -> Option<Fault> {
        if trouble.is_end_in_turn() && output.finished.limit.is_some() {
            return None;
        }
        let has_ended = matches!(trouble, Trouble::Ended { .. });
        let told = trouble.explain(&how_it_ended(output));
        // An error of its own says more than its log, which may mention a limit that it got over.
        let log = if told.wants_log { output.stderr.trim() } else { "" };
        let said = redactor.redact(format!("{}\n{log}", told.said).trim()).into_owned();
        let hint = self.how_to_install(output).or(output.denial.clone()).filter(|_| has_ended);
        let what = format!("the agent `{}` {}", self.name, told.what);
        let message = fault_in_own_words(&what, &said, hint.as_deref().unwrap_or(told.hint)).message;
        Some(Fault::new(fault_code(&said), message))
    }
}
