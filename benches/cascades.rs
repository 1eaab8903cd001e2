//! Cascades, generators and network files. `peers/compare_cascades.py` times the command beside graph-tool.

use std::time::Duration;

use belief_kernel::Kernel;
use criterion::{Criterion, SamplingMode, Throughput};
use netsim::{Placement, Schedule, Selection, Simulation};
use social_graph::{Direction, Graph, Topology};

const STEPS: usize = 20;

fn main() {
    let quick = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(100));
    let mut criterion = quick.measurement_time(Duration::from_millis(500)).configure_from_args();
    cascades(&mut criterion);
    generators(&mut criterion);
    files(&mut criterion);
    criterion.final_summary();
}

fn generate(description: &str) -> Graph {
    description.parse::<Topology>().unwrap().generate(1.into())
}

/// Throughput is in agent updates.
fn cascades(criterion: &mut Criterion) {
    let kernel = Kernel::load(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/data/planted_kernel.csv")).unwrap();
    let mut group = criterion.benchmark_group("cascade");
    for (description, schedule, replicates) in [
        ("ws:n=30,degree=6,p=0.1", Schedule::Synchronous, 20_000),
        ("ba:n=7624,m=4", Schedule::Synchronous, 200),
        ("ws:n=1e5,degree=6,p=0.1", Schedule::Synchronous, 16),
        ("ws:n=1e6,degree=6,p=0.1", Schedule::Synchronous, 2),
        ("ws:n=1e7,degree=6,p=0.1", Schedule::Synchronous, 2),
        ("ws:n=1e5,degree=6,p=0.1", Schedule::RandomSequential, 4),
    ] {
        let simulation = Simulation::new(STEPS).replicates(replicates).retention(true).schedule(schedule);
        let simulation = simulation.seeds(Selection::Fraction(0.1, Placement::Random));
        let updates = description.parse::<Topology>().unwrap().node_count() * STEPS * replicates;
        let graph = std::cell::LazyCell::new(|| generate(description));
        group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(updates as u64));
        group.bench_function(format!("{description} {schedule}"), |bench| {
            let graph: &Graph = &graph;
            bench.iter(|| simulation.run(graph, &kernel).unwrap());
        });
    }
}

/// Each network has about three edges a node. Throughput is in edges.
fn generators(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("generate");
    for n in [100_000, 1_000_000] {
        let sbm = format!("sbm:n={n},blocks=2,p_in={},p_out={}", 10.0 / n as f64, 2.0 / n as f64);
        let others = ["ws:degree=6,p=0.1", "er:degree=6", "ba:m=3"].map(|family| format!("{family},n={n}"));
        group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(3 * n));
        for description in others.into_iter().chain([sbm]) {
            group.bench_function(&description, |bench| bench.iter(|| generate(&description)));
        }
    }
}

fn files(criterion: &mut Criterion) {
    let graph = generate("er:n=250000,degree=8");
    let (mut list, mut graphml) = (Vec::new(), Vec::new());
    graph.write_edge_list(&mut list).unwrap();
    graph.write_graphml(&mut graphml).unwrap();
    let names = graph.edges().map(|edge| format!("user{}@a.org,user{}@a.org\n", edge.source, edge.target)).collect();
    let [list, graphml] = [list, graphml].map(|bytes| String::from_utf8(bytes).unwrap());
    let mut group = criterion.benchmark_group("a million edges");
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(graph.edge_count() as u64));
    for (name, text) in [("read numbers", list), ("read names", names), ("read GraphML", graphml)] {
        group.bench_function(name, |bench| bench.iter(|| Graph::parse(name, &text, Direction::Undirected).unwrap()));
    }
    group.bench_function("summary", |bench| bench.iter(|| graph.summary()));
}
