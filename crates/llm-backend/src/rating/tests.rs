use std::collections::BTreeSet;
use std::sync::Mutex;

use pollster::block_on;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::{
    ChatModel, ChatQuery, ChoiceQuery, Identity, LogitModel, Model, Probability, Reply, Sink, Usage, async_trait,
};

#[test]
fn ratings_are_read_as_models_write_them() {
    let replies = [
        "42",
        "42.",
        "**42**",
        "(42)",
        "42%",
        "42/100",
        "Rating: 42",
        r#"{"opinion": 42}"#,
        "```json\n{\n  \"opinion\": 42\n}\n```",
        "<think>maybe 10, or 90</think>42",
        "maybe 10\n90\n</think>\n42",
        "I'd rate it 42 out of 100.",
        "On a scale of 0 to 100, my new opinion is 42.",
        "42\n\nMy neighbour said 80, and I moved 8 points.",
        "42. The 5 others did not persuade me.",
        "Rating - 42",
        "42\n1. Time.\n2. Money.\n3. Quiet.",
        r"$\boxed{42}$",
        r"\[ \boxed{\text{42}} \]",
        "<answer>42</answer>",
        "<rating>\n42\n</rating>",
        "42 (mostly disagree)",
        "42 - somewhat disagree",
        "４２",
        "Answer：４２。",
        "My opinion was 50. My new opinion is 42.",
        "42\nI moved from 50 to 42, for two reasons.",
    ];
    for reply in replies {
        assert_eq!(parse_rating(reply), Ok(42.0), "{reply}");
    }
    for (reply, value) in [("37.5", 37.5), ("0", 0.0), ("100", 100.0), ("100/100", 100.0), ("1.", 1.0), ("0.0", 0.0)] {
        assert_eq!(parse_rating(reply), Ok(value), "{reply}");
    }
}

#[test]
fn anything_doubtful_is_unreadable() {
    for reply in ["-5", "−5", "140", "Rating: -5", "100.5"] {
        assert_eq!(parse_rating(reply), Err(Unreadable::OutOfRange), "{reply}");
    }
    for reply in ["0.80", ".5", "1.0", "Rating: 0.35"] {
        assert_eq!(parse_rating(reply), Err(Unreadable::OtherScale), "{reply}");
    }
    let several = [
        "30\n60",
        "My opinion is 50. After hearing them, I move to 70.",
        "My opinion is 50. After hearing them, I move to seventy.",
        "My opinion is 50. I moved 20 points.",
        "My opinion is 50. My neighbour said 80, and I now agree.",
        "50\n1. On reflection, 70.",
        "7\nThat is on a scale of 1 to 10.",
    ];
    for reply in several {
        assert_eq!(parse_rating(reply), Err(Unreadable::Several), "{reply}");
    }
    let no_rating = [
        "Somewhere between 30 and 60",
        "I cannot say",
        "My opinion is 50. After hearing them, I move toward their view.",
        "My opinion is 50. I cannot give a new rating.",
        "",
        "30-60",
        "4/10",
        "42/1000",
        "37,5",
        "1e2",
        ">50",
        "Not 42",
        "My neighbour's opinion is 80.",
        "I have 2 concerns.",
        "1. Remote work saves time.",
        "Two reasons:\n1. It saves time.\n2. It saves money.",
        "**1. Time.** It saves some.",
        "<think>42",
        "80 (my neighbour)",
        "50 (now 70)",
        "0 = strongly disagree",
    ];
    for reply in no_rating {
        assert_eq!(parse_rating(reply), Err(Unreadable::NoRating), "{reply}");
    }
}

#[test]
fn a_choice_counts_only_when_it_is_the_answer() {
    let choices = ["ADOPT".to_owned(), "DECLINE".to_owned()];
    for (reply, expected) in [
        ("ADOPT", Some(0)),
        (" **Decline**", Some(1)),
        ("ADOPT. My peers are experts, so I do not DECLINE", Some(0)),
        ("ADOPT. The decline of bees is plain.", Some(0)),
        ("<think>ADOPT, perhaps</think>DECLINE", Some(1)),
        ("Answer: ADOPT", Some(0)),
        ("**My final decision is:**\ndecline.", Some(1)),
        ("<answer>ADOPT</answer>", Some(0)),
        (r"$\boxed{\text{DECLINE}}$", Some(1)),
        (r#"{"decision": "ADOPT"}"#, Some(0)),
        ("ＡＤＯＰＴ", Some(0)),
        ("<think>ADOPT", None),
        ("I won't ADOPT this", None),
        ("I will not ADOPT", None),
        ("ADOPT or DECLINE", None),
        ("**ADOPT** or **DECLINE**", None),
        ("ADOPT/DECLINE", None),
        ("ADOPT. No, wait: decline.", None),
        ("ADOPT\nOn reflection I DECLINE this claim", None),
        (r#"{"adopt": false}"#, None),
        ("Adopt? Never.", None),
        (r#"{"adopt": 0}"#, None),
        ("ADOPT: no way", None),
        ("ADOPT: 30%", None),
        ("ADOPT, or rather not", None),
        ("ADOPT. 7 of my peers agree.", Some(0)),
        ("ADOPTION", None),
        ("A", None),
        ("", None),
    ] {
        assert_eq!(parse_choice(&choices, reply), expected, "{reply:?}");
    }
    let letters = ["A".to_owned(), "I".to_owned()];
    assert_eq!(parse_choice(&letters, "Answer: I"), Some(1));
    assert_eq!(parse_choice(&letters, "I choose A. I like it."), Some(0));
    assert_eq!(parse_choice(&letters, "I'd rather not."), None);
}

/// Ways to mention a number that is not the answer, and ways to give the answer.
const DECOYS: &[&str] = &[
    "#",
    "My opinion is #",
    "Rating: #",
    "My opinion was #",
    "I started at #",
    "Current opinion: #/100",
    "My neighbour said #",
    "**#** (somewhat agree)",
    "<opinion>#</opinion>",
];
const ANSWERS_GIVEN: &[&str] = &[
    "#",
    "After hearing them, I move to #",
    "My new opinion is #",
    "On reflection, # seems right",
    "Having heard my neighbour: #",
    "Make that #%",
    "Now # points",
    r"$\boxed{#}$",
    "<answer>#</answer>",
    "Ahora diría #",
    "改为#分",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_gives_a_rating_on_the_scale_or_none(reply in "([0-9 .,/%*−-]|<think>|</think>|100|is|\n|\\PC){0,12}") {
        prop_assert!(parse_rating(&reply).ok().is_none_or(|value| (0.0..=100.0).contains(&value)));
    }

    #[test]
    fn a_reply_with_two_candidates_never_gives_the_wrong_one(decoy in 2_u8..=100, step in 1_u8..99) {
        let answer = 2 + (decoy - 2 + step) % 99;
        let joint = [". ", ".\n", "\n\n", ", ", " → ", "; ", "! "][usize::from(step % 7)];
        for wrong in DECOYS.iter().map(|form| form.replace('#', &decoy.to_string())) {
            for right in ANSWERS_GIVEN.iter().map(|form| form.replace('#', &answer.to_string())) {
                for reply in [format!("{wrong}{joint}{right}"), format!("{right}{joint}{wrong}")] {
                    prop_assert!(parse_rating(&reply).ok().is_none_or(|read| read == f64::from(answer)), "{}", reply);
                }
            }
        }
    }

    #[test]
    fn reasoning_never_changes_the_rating(thought in "[0-9a-z .\n]{0,30}", value in 0_u8..=100) {
        prop_assert_eq!(parse_rating(&format!("<think>{thought}</think>{value}")), Ok(f64::from(value)));
    }
}

/// Replies with each `|`-separated part of the prompt in turn, or has the one distribution given.
struct Scripted {
    identity: Identity,
    distribution: Option<AnswerDistribution>,
    asked: Mutex<Vec<ChatQuery>>,
}

impl Model for Scripted {
    fn identity(&self) -> &Identity {
        &self.identity
    }
}

#[async_trait]
impl ChatModel for Scripted {
    async fn chat_into(&self, queries: &[ChatQuery], sink: &Sink<'_, Reply>) -> Result<(), Error> {
        let mut asked = self.asked.lock().unwrap();
        let reply = |query: &ChatQuery| {
            let earlier = asked.iter().filter(|earlier| earlier.messages == query.messages).count();
            asked.push(query.clone());
            match query.messages[0].content.split('|').cycle().nth(earlier).unwrap() {
                "timeout" => Err(Failure::new(FailureKind::Call, "timed out")),
                text => Ok(Reply { text: text.into(), cut_off: text == "4", usage: Usage::default() }),
            }
        };
        sink(queries.iter().map(reply).enumerate().collect())
    }
}

#[async_trait]
impl LogitModel for Scripted {
    async fn score_into(&self, _: &[ChoiceQuery], _: &Sink<'_, Vec<Probability>>) -> Result<(), Error> {
        Err(self.identity.lacks("choices"))
    }

    fn has_distributions(&self) -> bool {
        self.distribution.is_some()
    }

    async fn distribution_into(&self, _: &[AnswerQuery], sink: &Sink<'_, AnswerDistribution>) -> Result<(), Error> {
        sink(vec![(0, Ok(self.distribution.clone().unwrap()))])
    }

    async fn draw_into(&self, queries: &[DrawQuery], sink: &Sink<'_, usize>) -> Result<(), Error> {
        let DrawQuery { query, seed } = &queries[0];
        sink(vec![(0, Ok(query.answers.iter().position(|answer| *answer == seed.to_string()).unwrap()))])
    }
}

fn scripted(distribution: Option<AnswerDistribution>) -> (Arc<Scripted>, Rater) {
    let model = Arc::new(Scripted { identity: Identity::named("scripted"), distribution, asked: Mutex::default() });
    (model.clone(), Rater::new(model, Sampling::default()))
}

fn queries(prompts: &[&str]) -> Vec<RatingQuery> {
    prompts.iter().zip(7..).map(|(prompt, seed)| RatingQuery { messages: vec![Message::user(*prompt)], seed }).collect()
}

#[test]
fn an_exact_rating_is_the_mean_given_a_valid_answer() {
    let mut probabilities = vec![0.0; 101];
    (probabilities[20], probabilities[100]) = (0.375, 0.125);
    let (_, rater) = scripted(Some(AnswerDistribution { probabilities, other: 0.49, pruned: 0.01 }));
    let mean = Rating { value: 40.0, source: Source::Exact { answer_mass: 0.5 } };
    assert_eq!(block_on(rater.expected(&queries(&[""]))).unwrap(), [Ok(mean)]);
    assert_eq!(block_on(rater.drawn(&queries(&[""]))).unwrap(), [Ok(Rating { value: 7.0, source: Source::Drawn })]);
}

#[test]
fn a_distribution_with_next_to_no_answers_is_a_failure() {
    let (_, rater) = scripted(Some(AnswerDistribution { probabilities: vec![1e-6; 101], other: 0.99, pruned: 0.01 }));
    let failure = block_on(rater.expected(&queries(&[""]))).unwrap().remove(0).unwrap_err();
    assert_eq!(failure.kind, FailureKind::Unreadable);
}

#[test]
fn only_unreadable_replies_are_asked_again_and_only_so_often() {
    let (model, rater) = scripted(None);
    let outcomes = block_on(rater.expected(&queries(&["60", "|4|**42**", "I cannot say", "timeout|50"]))).unwrap();

    let sampled =
        |value, raw: &str, attempts| Ok(Rating { value, source: Source::Sampled { raw: raw.into(), attempts } });
    assert_eq!(outcomes[..2], [sampled(60.0, "60", 1), sampled(42.0, "**42**", 3)]);
    let failure = outcomes[2].as_ref().unwrap_err();
    assert_eq!((failure.kind, failure.raw.as_deref()), (FailureKind::Unreadable, Some("I cannot say")));
    assert_eq!(outcomes[3].as_ref().unwrap_err().kind, FailureKind::Call);

    let asked = model.asked.lock().unwrap();
    assert_eq!(asked.len(), 1 + 3 + 6 + 1);
    assert_eq!(asked.iter().map(|query| query.seed).collect::<BTreeSet<_>>().len(), asked.len());
}
