//! Which variables a step may use.

use super::{
    Fields, Flow, Step, StepKind,
    read::{Reader, is_name},
    template::{Given, Source, Variable},
};

impl Flow {
    /// The variables that the step at `place` may use, apart from `output`.
    pub fn variables(&self, place: usize) -> Vec<String> {
        let is_in_body = self.graph.within[place].is_some();
        let given = ["question", "history", "now", "loops"].into_iter();
        let given = given.chain(["item", "index"].into_iter().filter(|_| is_in_body));
        let form = self.start.form.iter().flat_map(Fields::names).map(|it| format!("form.{it}"));
        let state = self.start.state.keys().map(|name| format!("state.{name}"));
        let mut all: Vec<_> = given.map(str::to_owned).chain(form).chain(state).collect();
        for (_, step) in self.steps.iter().enumerate().filter(|(it, _)| self.feeds(*it, place)) {
            all.push(step.id.clone());
            all.extend(step.parts().into_iter().flatten().map(|it| format!("{}.{it}", step.id)));
        }
        all
    }

    fn feeds(&self, earlier: usize, later: usize) -> bool {
        use StepKind::{Comment, Condition, Loop, Start};
        self.graph.comes_round[earlier][later]
            && !matches!(self.steps[earlier].kind, Start | Condition | Loop | Comment)
    }
}

impl Step {
    /// The names in its output, where they are known.
    fn parts(&self) -> Option<Vec<&str>> {
        match self.kind {
            StepKind::Human => Some(vec!["approved", "feedback"]),
            _ => self.output().map(|fields| fields.names().collect()),
        }
    }
}

impl Reader<'_> {
    pub(super) fn variable(self, name: &[&str]) -> Result<Variable, String> {
        let step = self.ids.iter().position(|id| id == name[0]).map(Source::Step);
        let source = name[0].parse().ok().map(Source::Given).or(step);
        let source = source.ok_or("which is neither a variable nor a step")?;
        if name.iter().any(|part| !is_name(part)) {
            return Err("whose parts must be names or numbers, as in `a.0.b`".into());
        }
        let variable = Variable { source, path: name[1..].iter().map(|it| (*it).into()).collect() };
        let Some(flow) = self.flow else { return Ok(variable) };
        let parts = match source {
            Source::Step(step) if flow.feeds(step, self.place) => flow.steps[step].parts(),
            Source::Step(_) => return Err("a step that gives no output before this one".into()),
            Source::Given(Given::Output) if self.is_in_set => flow.steps[self.place].parts(),
            Source::Given(Given::Output) => return Err("which only `set` has".into()),
            Source::Given(Given::Item | Given::Index)
                if flow.graph.within[self.place].is_none() =>
            {
                return Err("which only the body of an `each` has".into());
            }
            Source::Given(Given::Form) => {
                Some(flow.start.form.iter().flat_map(Fields::names).collect())
            }
            Source::Given(Given::State) => Some(flow.start.state.keys().map(|it| &**it).collect()),
            Source::Given(_) => None,
        };
        match (parts, name.get(1)) {
            (Some(parts), _) if parts.is_empty() => {
                Err(format!("but no `start` has a `{}`", name[0]))
            }
            (Some(parts), Some(part)) if !parts.contains(part) => {
                Err(format!("but `{}` has only: {}", name[0], parts.join(", ")))
            }
            _ => Ok(variable),
        }
    }
}
