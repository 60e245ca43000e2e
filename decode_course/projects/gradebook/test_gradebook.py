from gradebook import best, has_passed, with_bonus


def test_sixty_passes():
    assert has_passed(60)
    assert has_passed(85)
    assert not has_passed(59)


def test_a_bonus_is_added():
    assert with_bonus(70, 5) == 75


def test_best_is_the_highest():
    assert best([55, 91, 78]) == 91
