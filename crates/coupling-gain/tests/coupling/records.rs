use coupling_gain::{Association, CouplingError, RecordedGamma, Updates, paired_difference};
use study_stats::Seed;
use study_tables::Table;

fn fit(text: &str) -> Result<RecordedGamma, String> {
    Updates::from_table(&Table::from_text("updates.csv", text))
        .and_then(|updates| updates.gamma())
        .map_err(|e| e.to_string())
}

#[test]
fn agents_that_sit_among_their_like_and_never_move_have_no_coupling() {
    let fitted = fit("own,neighbour,updated\n10,15,10\n30,25,30\n50,60,50\n70,65,70\n90,95,90\n").unwrap();
    assert!(fitted.gamma.estimate.abs() < 1e-9);
    assert!((fitted.own_weight.unwrap().estimate - 1.0).abs() < 1e-9);
}

#[test]
fn the_interval_covers_agents_that_either_keep_their_opinion_or_copy() {
    // Their errors grow with the gap to the neighbour. An interval for equal errors covers about 75% here.
    let covers = |study: &u64| {
        let mut updates = Updates::default();
        for row in 0..200 {
            let [own, gap, choice] = [0, 1, 2].map(|draw| Seed::new(*study).index(row).index(draw).uniform());
            let neighbour = own + (2.0 * gap - 1.0).powi(3);
            updates.push(own, neighbour, if choice < 0.3 { neighbour } else { own });
        }
        updates.gamma().unwrap().gamma.contains(0.3)
    };
    let covered = (0..300).filter(covers).count();
    assert!((273..=294).contains(&covered), "{covered} of 300");
}

#[test]
fn any_scale_spelling_and_layout_gives_the_same_gamma() {
    for text in [
        "own,neighbour,updated\n50,0,30\n50,100,70\n50,50,50\n",
        "Updated;Neighbor;Own\r\n-0,4;-1;0\r\n0,4;1;0\r\n0;0;0\r\n",
        "4\t1\t2.8\n4\t7\t5.2\n4\t4\t4\n",
    ] {
        let fitted = fit(text).unwrap();
        assert!((fitted.gamma.estimate - 0.4).abs() < 1e-9, "{text}");
        assert_eq!(fitted.own_weight, None);
    }
}

#[test]
fn records_that_cannot_give_gamma_name_the_cause() {
    let cause = |rows: &str| fit(&format!("own,neighbour,updated\n{rows}")).unwrap_err();
    assert!(cause("1,5,2\n2,5,3\n3,5,3\n4,5,4\n").contains("never varies"));
    assert!(cause("1,2,2\n2,3,3\n3,4,3\n4,5,4\n").contains("in step"));
    assert!(cause("1,2,2\n2,5,\n").contains("line 3"));
    assert!(cause("1,2,2\n").contains("at least"));
}

/// A log of 120 updates in `topics` groups, whose priors differ by up to `gap` and pull on every opinion in them.
fn planted_log(study: u64, topics: u64, gap: f64, gamma: f64) -> Updates {
    let seed = Seed::new(study);
    let row = |row: u64| {
        let topic = row % topics;
        let prior = 50.0 + gap * (seed.child("prior").index(topic).uniform() - 0.5);
        let [own, neighbour, noise] = [0, 1, 2].map(|draw| 30.0 * (seed.index(row).index(draw).uniform() - 0.5));
        let updated = prior + 0.5 * own + gamma * neighbour + 0.5 * noise;
        format!("t{topic},{:.2},{:.2},{updated:.2}\n", prior + own, prior + neighbour)
    };
    let text = "Topic,own,neighbour,updated\n".to_owned() + &(0..120).map(row).collect::<String>();
    Updates::from_table(&Table::from_text("updates.csv", text)).unwrap()
}

#[test]
fn a_prior_that_a_group_shares_is_not_taken_for_influence() {
    let (mut claimed, mut pooled, mut refused, mut covered) = (0, 0, 0, 0);
    for study in 0..1000 {
        // Small gaps are the hard case: they bias γ, but by less than its interval.
        let log = planted_log(
            study,
            [2, 5, 12, 40][study as usize % 4],
            [5.0, 10.0, 15.0, 30.0, 80.0][study as usize % 5],
            0.0,
        );
        match log.gamma() {
            Ok(fit) => claimed += usize::from(!fit.gamma.contains(0.0)),
            Err(CouplingError::Confounded { .. }) => refused += 1,
            Err(other) => panic!("{other}"),
        }
        pooled += usize::from(!log.gamma_within(&[""; 0]).unwrap().gamma.contains(0.0));
        covered += usize::from(log.gamma_within(&["topic"]).unwrap().gamma.contains(0.0));
    }
    println!("of 1000: {claimed} claimed, {refused} refused, {pooled} claimed when pooled, {covered} covered within");
    assert!(claimed <= 50 && pooled > 300 && (935..=975).contains(&covered));
}

#[test]
fn groups_that_change_nothing_do_not_stop_a_fit_and_others_show_both() {
    let found = (0..100).filter(|&study| planted_log(study, 5, 0.0, 0.3).gamma().is_ok_and(|fit| fit.gamma.low > 0.0));
    assert_eq!(found.count(), 100);
    let log = planted_log(1, 5, 80.0, 0.1);
    let [pooled, within] = [&[][..], &["topic"]].map(|control| log.gamma_within(control).unwrap());
    assert!(within.gamma.contains(0.1) && within.control == ["Topic"]);
    let message = log.gamma().unwrap_err().to_string();
    for part in [format!("{:.3}", pooled.gamma), format!("{:.3}", within.gamma), "--control Topic".into()] {
        assert!(message.contains(&part), "{message}");
    }
    assert!(log.gamma_within(&["topc"]).unwrap_err().to_string().contains("columns are: Topic"));
}

#[test]
fn a_panel_leaves_out_models_that_lack_a_measure() {
    // These ranks have a Spearman ρ of −0.7, and 14 of their 120 orders are as low.
    let mut panel = vec![(None, Some(9.0))];
    panel.extend([(1.0, 5.0), (2.0, 4.0), (3.0, 1.0), (4.0, 3.0), (5.0, 2.0)].map(|(x, y)| (Some(x), Some(y))));
    let association = Association::of(&panel, Seed::new(1)).unwrap();
    assert_eq!(association.models, [1, 2, 3, 4, 5]);
    assert!((association.spearman.coefficient.estimate + 0.7).abs() < 1e-12);
    assert!((association.spearman.p_value - 28.0 / 120.0).abs() < 1e-12);
    assert_eq!(paired_difference(&panel).unwrap().degrees_of_freedom, 4.0);
    assert!(Association::of(&panel[..4], Seed::new(1)).is_err());
}

#[test]
fn clustered_intervals_cover_when_a_few_agents_give_many_rows_each() {
    let (mut plain, mut clustered) = (0, 0);
    for study in 0..1000 {
        let seed = Seed::new(study);
        let mut text = "agent,own,neighbour,updated\n".to_owned();
        for agent in 0..4 + study % 7 {
            let draw = |label| seed.index(agent).child(label).uniform() - 0.5;
            let (gamma, home, drift) = (0.3 + 0.5 * draw("gamma"), 30.0 * draw("home"), 10.0 * draw("drift"));
            for row in 0..(20.0 * 8f64.powf(draw("rows"))) as u64 {
                let [own, neighbour, noise] = [0, 1, 2].map(|at| seed.index(agent).index(3 * row + at).uniform() - 0.5);
                let (own, neighbour) = (home + 60.0 * own, 80.0 * neighbour);
                let updated = own + gamma * (neighbour - own) + drift + 15.0 * noise;
                text += &format!("a{agent},{own:.1},{neighbour:.1},{updated:.1}\n");
            }
        }
        let updates = Updates::from_table(&Table::from_text("updates.csv", text)).unwrap();
        let covers = |cluster| usize::from(updates.fit(Some(&[]), cluster).unwrap().gamma.contains(0.3));
        (plain, clustered) = (plain + covers(None), clustered + covers(Some("agent")));
    }
    println!("of 1000: {plain} covered with independent rows, {clustered} when clustered");
    assert!(plain < 700 && (920..=980).contains(&clustered));
}
