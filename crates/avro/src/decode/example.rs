//! The worked example in docs/internals/kernels.md shows what the code really gives.

use std::sync::Arc;

use super::compare::{join, to_arrow};
use super::program::slicer::Fragment;
use super::{Decoder, Slicer};
use crate::memory::Budget;
use crate::options::ParsedOptions;
use crate::schema::{ChosenBy, FieldStep, NodeId, Plan, Schema, Step, resolve};

fn code_blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)).map(str::trim).collect()
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ")
}

/// A line such as `block 0: 02 00 | 04 00`, with a bar between records.
fn parse_block(line: &str) -> (u64, Vec<u8>) {
    let records = line.split_once(':').unwrap().1.split('|');
    let bytes = records.clone().flat_map(str::split_whitespace).map(|byte| u8::from_str_radix(byte, 16).unwrap());
    (records.count() as u64, bytes.collect())
}

fn describe(plan: &Plan, node: NodeId) -> String {
    match &plan[node].step {
        Step::Union(branches) => {
            format!("Union[{}]", branches.iter().map(|&branch| describe(plan, branch)).collect::<Vec<_>>().join(", "))
        }
        &Step::Branch(index, inner) => format!("Branch({index}, {})", describe(plan, inner)),
        Step::Record(steps) => {
            let field = |field: &FieldStep| match field {
                &FieldStep::Read { index, node: inner } => {
                    format!("Read {}: {}", plan.field_name(node, index), describe(plan, inner))
                }
                FieldStep::Skip { name, .. } => format!("Skip {name}"),
            };
            steps.fields.iter().map(field).collect::<Vec<_>>().join("\n")
        }
        step => format!("{step:?}"),
    }
}

fn arrow_program(decoder: &Decoder) -> Vec<String> {
    let program = decoder.program().unwrap();
    let slots = program.layout.slots.iter().enumerate().map(|(id, slot)| format!("slot {id}: {:?}", slot.kind));
    let ops = program.ops.iter().map(|op| format!("{op:?}"));
    slots.chain(ops).chain([format!("padding: {}", program.padding)]).collect()
}

fn arrow_buffers(decoder: &Arc<Decoder>, blocks: &[(u64, Vec<u8>)]) -> Vec<String> {
    let (data, runs) = join(blocks);
    let batch = to_arrow(decoder, &data, &runs, false).unwrap();
    let [id, city] = [0, 1].map(|index| batch.column(index).to_data());
    vec![
        format!("id values:     {:?}", id.buffer::<i64>(0)),
        format!("city validity: {:?}", city.nulls().unwrap().iter().map(u8::from).collect::<Vec<_>>()),
        format!("city offsets:  {:?}", city.buffer::<i32>(0)),
        format!("city data:     {}", str::from_utf8(&city.buffers()[1]).unwrap()),
    ]
}

fn slicer_program_and_records(decoder: &Decoder, blocks: &[(u64, Vec<u8>)]) -> Vec<String> {
    let program = decoder.slicer().unwrap();
    let mut lines = vec![format!("{:?}", program.ops)];
    lines.extend(program.fragments.iter().flatten().map(|fragment| match fragment {
        Fragment::Slice(marks) => format!("copy from mark {} to mark {}", marks.start, marks.end),
        Fragment::Constant(bytes, length) => format!("write {}", hex(&bytes[..*length])),
    }));
    let ((mut data, mut runs), mut slicer) = (join(blocks), Slicer::new(&Budget::new(1 << 20)));
    data.resize(data.len() + program.padding, 0);
    slicer.slice(decoder, &data, &mut runs.iter_mut().collect::<Vec<_>>());
    let (records, ends) = slicer.take(decoder, &data, &mut runs[0]).unwrap();
    lines.push(format!("block 0 becomes {}, and its records end at {:?}", hex(records), ends.collect::<Vec<_>>()));
    lines
}

#[test]
fn the_manual_shows_real_output() {
    let page =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/internals/kernels.md")).unwrap();
    let (schemas, shown) = (code_blocks(&page, "json"), code_blocks(&page, "text"));
    let options = Arc::new(ParsedOptions::default());
    let [writer, reader] = [0, 1].map(|index| Arc::new(Schema::parse(schemas[index], &options).unwrap()));
    let decoder = Arc::new(Decoder::new(resolve(writer, reader, ChosenBy::Caller, &options).unwrap(), options));
    let blocks: Vec<_> = shown[0].lines().map(parse_block).collect();
    let real = [
        describe(&decoder.plan, decoder.plan.root),
        arrow_program(&decoder).join("\n"),
        arrow_buffers(&decoder, &blocks).join("\n"),
        slicer_program_and_records(&decoder, &blocks).join("\n"),
    ];
    assert!(shown[1..] == real, "the page should show:\n\n{}", real.join("\n\n"));
}
