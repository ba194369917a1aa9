import numpy as np
import pytest

from workup import InputError, Notice
from workup.study import Network, flat_prior, pathway_prior, shares_prior, table_prior, zipf

RULES = "targets, factors\nA, !C & 1\nB, A | (B & !C)\nC, A & B\n"


def test_stated_priors():
    columns = {"marker": ["neg", "pos"], "age": {"cuts": [50, 65]}}
    assert flat_prior(columns, worth=3).tolist() == [0.5] * 6
    assert flat_prior(2).tolist() == [1, 1]
    assert shares_prior([0.2, 0.3, 0.5], 10) == pytest.approx([2, 3, 5])
    assert shares_prior({"marker": {"pos": 0.7}}, 30, columns) == pytest.approx([3, 3, 3, 7, 7, 7])
    both = {"age": [0.5, 0.25, 0.25], "marker": {"neg": 0.2}}
    assert shares_prior(both, 20, columns) == pytest.approx([2, 1, 1, 8, 4, 4])
    assert table_prior([10, 0], 0.2, base=[3, 7]).tolist() == [5, 7]
    assert zipf(3) == pytest.approx([6 / 11, 3 / 11, 2 / 11])


def test_the_steady_state_matches_the_chain_written_out():
    def following(a, b, c):
        return (int(not c), int(a or (b and not c)), int(a and b))

    states, p = list(np.ndindex(2, 2, 2)), 0.05
    moves = np.zeros((8, 8))
    for row, state in enumerate(states):
        for flips in states:
            new = tuple(np.bitwise_xor(state, flips)) if any(flips) else following(*state)
            moves[row, states.index(new)] += p ** sum(flips) * (1 - p) ** (3 - sum(flips))
    chances = np.linalg.matrix_power(moves, 4096)[0]
    assert Network(RULES).steady_state(perturbation=p) == pytest.approx(chances)
    margin = chances.reshape(2, 2, 2).sum(axis=1).T.ravel()
    assert Network(RULES).steady_state(["C", "A"], p) == pytest.approx(margin)


def test_a_mutant_is_the_network_with_the_gene_written_in():
    mutant = Network(RULES).mutant(on="A")
    written = Network("B, 1 | (B & !C)\nC, 1 & B").steady_state()
    assert mutant.steady_state() == pytest.approx(written)
    assert mutant.steady_state(["A", "B", "C"]) == pytest.approx([0] * 4 + list(written))
    assert mutant.statements(["A", "B"]) == ["if 1 then A", "if 1 then B"]


def test_statements_hold_whatever_the_hidden_genes_do():
    assert Network(RULES).statements(["A", "C"]) == [
        "if !C then A",
        "if C then !A",
        "if !A then !C",
    ]


def test_a_pathway_prior_minimises_its_objective():
    from scipy.optimize import minimize
    from scipy.special import softmax
    from scipy.stats import dirichlet

    def objective(alpha):  # the statement is violated in bin 2, of bins 2 and 3
        return 0.8 * alpha[2] / alpha[2:].sum() - 0.2 * dirichlet(alpha).entropy() / 4

    best = minimize(lambda z: objective(6 * softmax(z)), np.zeros(4), method="Powell", tol=1e-9)
    alpha = pathway_prior(["A", "B"], "IF A, then B.  # a comment", trust=0.8, worth=6)
    assert alpha == pytest.approx(6 * softmax(best.x), abs=2e-3)
    assert pathway_prior(["A", "B"], ["if A then not B"], trust=0) == pytest.approx([1] * 4)
    with pytest.warns(Notice, match="flat"):
        pathway_prior(["A"], [])


def test_the_published_networks(data_folder):
    wild, genes = Network.read(data_folder / "networks/p53_dsb_on.bnet"), ["ATM", "Wip1", "Mdm2"]
    chances = [0.01715, 0.18728, 0.00404, 0.19066, 0.39269, 0.00586, 0.19449, 0.00783]
    assert wild.steady_state(genes) == pytest.approx(chances, abs=1e-5)
    alpha = pathway_prior(genes, wild.statements(genes), trust=0.9)
    assert alpha == pytest.approx(
        [0.399, 0.399, 0.383, 2.819, 2.819, 0.383, 0.399, 0.399], abs=1e-3
    )
    wild = Network.read(data_folder / "networks/cellcycle_faure2006.bnet")
    genes = ["E2F", "CycE", "CycA", "Cdc20", "Cdh1", "UbcH10", "CycB"]
    both = [net.steady_state(genes) for net in (wild, wild.mutant(off=["CycD", "Rb", "p27"]))]
    assert np.min(both, axis=0).sum() / 2 == pytest.approx(0.264342, abs=1e-6)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(tmp_path, encoding):
    text = "# Fauré's style\n\n" + RULES.replace(", ", " ,\t").title().replace("Targets", "TARGETS")
    (tmp_path / "net.bnet").write_text(text, encoding, newline="\r\n")
    assert Network.read(tmp_path / "net.bnet").steady_state() == pytest.approx(
        Network(RULES).steady_state()
    )


def test_deep_nesting_and_genes_that_start_like_keywords():
    deep = Network("Notch, " + "!(" * 3000 + "Orc1" + ")" * 3000 + "\nOrc1, IL-6\nIL-6, !Notch")
    plain = Network("A, B\nB, C\nC, !A")
    assert deep.steady_state() == pytest.approx(plain.steady_state())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Network("A, (B &\nB, A"), "line 1: it ends too soon"),
        (lambda: Network("A, B\nB, print('x')"), "line 2: cannot read"),
        (lambda: Network("A, A, 0.5"), "cannot read ', 0.5'"),
        (lambda: Network("A, A\nA, !A"), "has a rule already"),
        (lambda: Network("Wip1, !Wip"), "'Wip' has no rule. Did you mean 'Wip1'.*'Wip, Wip'"),
        (lambda: Network("targets, factors"), "no rules"),
        (lambda: Network("\n".join(f"g{n}, g0" for n in range(40))), "40 genes.*limit is 12"),
        (lambda: Network(RULES).mutant(off=["D"]), "Unknown gene 'D'"),
        (lambda: Network(RULES).mutant(off=["A"], on=["A"]), "both on and off"),
        (lambda: Network(RULES).steady_state(perturbation=0), "perturbation"),
        (lambda: Network(RULES).steady_state(["A", "A"]), "twice"),
        (lambda: pathway_prior([f"g{n}" for n in range(40)], []), "limit is 12"),
        (lambda: pathway_prior(["A"], "if A & !A then A"), "never hold"),
        (lambda: pathway_prior(["A"], "A implies A"), "A statement looks like"),
        (lambda: pathway_prior(["A"], "if A then A", trust=1), "below 1"),
        (lambda: shares_prior(70, worth=10), "sum to 1"),
        (lambda: shares_prior(0.7, worth=0), "positive"),
        (lambda: table_prior([1, -1], 0.5), "negative"),
        (lambda: table_prior([1, 1], 2), "from 0 to 1"),
        (lambda: zipf(10**9), "limit is 4,096"),
    ],
)
def test_bad_knowledge(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_constant_gene_is_never_perturbed():
    constant, held = Network("A, 1\nB, A & !B"), Network("A, A\nB, A & !B").mutant(on=["A"])
    assert constant.steady_state() == pytest.approx(held.steady_state(["A", "B"]))


def test_true_and_false_are_constants_and_no_genes():
    network = Network("A, TRUE \n B, A & !false")
    assert network.steady_state() == pytest.approx(Network("A, 1 \n B, A").steady_state())
