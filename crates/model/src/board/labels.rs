//! One index for every question about tasks: a sorted set of (label, task).
//!
//! A label is kept as a hash, so a look-up may find a task too many and never one too few. Whoever
//! asks checks each task that it is given.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    iter,
};

use imbl::OrdSet;
use serde_json::Value;

use super::{EdgeType, TaskNumber, TaskStatus, TaskType};

#[derive(Hash)]
pub(super) enum Label<'a> {
    Creator(&'a str),
    Status(TaskStatus),
    Type(TaskType),
    Tag(&'a str),
    Metadata(&'a str, &'a Value),
    /// The task has an edge from this other one.
    After(EdgeType, TaskNumber),
    Holder(&'a str),
    /// Open, and held up by nothing but timers.
    Workable,
    /// Open, and held up by something, if only by a timer.
    Waiting,
    /// Workable and unclaimed, with the first capability that it needs.
    Available(Option<&'a str>),
}

#[derive(Clone, Copy)]
pub(super) enum Order {
    OldestFirst,
    NewestFirst,
}

#[derive(Clone, Default)]
pub(super) struct Labels(OrdSet<(u64, TaskNumber)>);

impl Label<'_> {
    pub fn key(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish()
    }
}

impl Labels {
    pub fn replace(&mut self, task: TaskNumber, mut old: Vec<u64>, mut new: Vec<u64>) {
        old.sort_unstable();
        new.sort_unstable();
        for key in old.iter().filter(|key| new.binary_search(key).is_err()) {
            self.0.remove(&(*key, task));
        }
        for key in new.iter().filter(|key| old.binary_search(key).is_err()) {
            self.0.insert((*key, task));
        }
    }

    /// The tasks with one label, oldest first.
    pub fn of(&self, label: &Label) -> impl Iterator<Item = TaskNumber> + use<'_> {
        let key = label.key();
        self.0
            .range((key, TaskNumber(i64::MIN))..=(key, TaskNumber(i64::MAX)))
            .map(|(_, task)| *task)
    }

    /// The tasks that have every one of `keys`, from `start` on. Each label in turn skips ahead to
    /// the others' candidate, so a rare label makes the whole search short.
    pub fn of_all(
        &self,
        keys: Vec<u64>,
        start: TaskNumber,
        order: Order,
    ) -> impl Iterator<Item = TaskNumber> {
        let mut candidate = start;
        iter::from_fn(move || {
            let mut agreeing = 0;
            for key in keys.iter().cycle() {
                let (found, step) = match order {
                    Order::OldestFirst => (self.0.get_next(&(*key, candidate)), 1),
                    Order::NewestFirst => (self.0.get_prev(&(*key, candidate)), -1),
                };
                let (_, task) = *found.filter(|(own, _)| own == key)?;
                agreeing = if task == candidate { agreeing + 1 } else { 1 };
                candidate = task;
                if agreeing == keys.len() {
                    candidate.0 += step;
                    return Some(task);
                }
            }
            None
        })
    }
}
