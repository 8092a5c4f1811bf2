//! Compiles the quantities that a model with arrays reports.

use crate::engine::lower::{Generate, Lowering};
use crate::engine::schema::{Layout, Names, Place, Report, Schema, Worked};
use crate::error::{Result, err};
use crate::expr::{Dense, Grid};
use crate::graph::{ArrayPlan, Graph, Interval, Order, Sym, View};
use crate::model::{Axis, Line, Quantity, Reported, Shape};

/// One entry on the graph.
#[derive(Clone, Copy)]
enum Entry<'g> {
    Node(Sym<'g>),
    Slot(usize),
}

pub(super) fn compile(schema: &Schema) -> Result<Option<Report>> {
    let Some(expansion) = &schema.expansion else { return Ok(None) };
    let graph = Graph::new();
    let mut lowering = Lowering::unbound(&graph, schema, Generate::default());
    let mut report = Report::default();
    let mut names = Vec::new();
    let mut entries = Vec::new();
    for quantity in &expansion.reported {
        let first = entries.len();
        let (name, labels) = match quantity {
            Quantity::Params(handle) => {
                let line = &schema.spec().lines[handle.line];
                entries.extend(schema.span(line).map(Entry::Slot));
                (&line.name, labels_of(schema, line))
            }
            Quantity::Array(array) => {
                entries.extend(entries_of(&mut lowering, array)?);
                (&array.name, labels_along(array))
            }
        };
        names.extend(entry_names(name, &labels));
        if !labels.is_empty() {
            report.arrays.push(Layout {
                name: name.clone(),
                labels,
                entries: first..entries.len(),
            });
        }
    }
    report.names = Names::new(names);
    if let Some(name) = report.names.repeated() {
        return Err(err!(Model, "two quantities are named `{name}`; rename one").naming([name]));
    }

    let is_stacked = |node: &Sym<'_>| node.as_const().is_none() && node.as_slot().is_none();
    let nodes = entries.iter().filter_map(|entry| match entry {
        Entry::Node(node) => Some(*node).filter(is_stacked),
        Entry::Slot(_) => None,
    });
    let nodes: Vec<Sym<'_>> = nodes.collect();
    let mut stack = if nodes.is_empty() { 0..0 } else { graph.stack(&nodes).slots() };
    let mut read = Vec::new();
    for entry in entries {
        let worked = match entry {
            Entry::Slot(slot) => Worked::Slot(slot),
            Entry::Node(node) => match node.as_const() {
                Some(value) => Worked::Constant(value),
                None => {
                    Worked::Slot(node.as_slot().or_else(|| stack.next()).expect("it is stacked"))
                }
            },
        };
        report.places.push(match worked {
            Worked::Slot(slot) if slot < schema.len() => Place::Param(slot),
            _ => {
                if let Worked::Slot(slot) = worked {
                    read.push(slot..slot + 1);
                }
                report.worked_out.push(worked);
                report.ranges.push(if let Entry::Node(node) = entry {
                    node.range()
                } else {
                    Interval::ALL
                });
                Place::Worked(report.worked_out.len() - 1)
            }
        });
    }
    report.plan = ArrayPlan::of_slots(&graph, &read, Order::Gradient);
    Ok(Some(report))
}

fn labels_of(schema: &Schema, line: &Line) -> Vec<Vec<String>> {
    match line.shape() {
        Some(Shape::Group(column)) => vec![schema.labels[column].all.clone()],
        Some(Shape::Vector) => vec![(1..=schema.span(line).len()).map(|k| k.to_string()).collect()],
        _ => Vec::new(),
    }
}

/// The positions of `array` that are reported along its axis `k`.
fn shown(array: &Reported, k: usize) -> Vec<usize> {
    let only = array.only.clone().filter(|_| array.long == Some(k));
    only.unwrap_or_else(|| (0..array.axes[k].len()).collect())
}

fn labels_along(array: &Reported) -> Vec<Vec<String>> {
    let labels =
        |(k, axis): (usize, &Axis)| shown(array, k).iter().map(|&at| axis.label(at)).collect();
    array.axes.iter().enumerate().map(labels).collect()
}

fn entry_names(name: &str, labels: &[Vec<String>]) -> Vec<String> {
    let mut names = vec![name.to_owned()];
    for (k, axis) in labels.iter().enumerate() {
        let open = if k == 0 { "[" } else { "," };
        let close = if k + 1 == labels.len() { "]" } else { "" };
        let longer =
            |start: String| axis.iter().map(move |label| [&start, open, label, close].concat());
        names = names.into_iter().flat_map(longer).collect();
    }
    names
}

/// The entries of `array`, with the last axis changing fastest.
fn entries_of<'g>(lowering: &mut Lowering<'g, '_>, array: &Reported) -> Result<Vec<Entry<'g>>> {
    let parts: Vec<_> =
        array.parts.iter().map(|part| part_of(lowering, part)).collect::<Result<_>>()?;
    let Some(long) = array.long else { return Ok(parts.concat()) };
    let inner = array.axes[long + 1..].iter().map(Axis::len).product();
    let along = shown(array, long);
    let mut entries = Vec::new();
    for together in parts.chunks(inner) {
        entries.extend(along.iter().flat_map(|&at| together.iter().map(move |part| part[at])));
    }
    Ok(entries)
}

fn part_of<'g>(
    lowering: &mut Lowering<'g, '_>,
    part: &std::sync::Arc<Dense>,
) -> Result<Vec<Entry<'g>>> {
    if let Dense::Map(entry, Grid::Line(len)) = &**part {
        let node = lowering.node(entry)?;
        if !node.varies() {
            return Ok(vec![Entry::Node(node); *len]);
        }
        if let View::Lookup { first, index, .. } = node.view() {
            let codes = lowering.store.values(index, *len);
            return Ok(codes.iter().map(|&code| Entry::Slot(first + code as usize)).collect());
        }
    }
    Ok(lowering.dense(part)?.slots().map(Entry::Slot).collect())
}
