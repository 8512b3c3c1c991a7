"""Synthetic edits to fit the shot detector on: every kind of transition, and everything that only looks like one."""

from functools import partial
from itertools import pairwise

import cv2
import numpy as np
from edits import Edit, Mix, Picture, Shot, dissolve, fade

WIDTH, HEIGHT = 128, 72
FRAME_RATE = 30


class Editor:
    """Makes random edits from takes of real footage and from stills."""

    def __init__(self, takes: list[np.ndarray], stills: np.ndarray, seed: int):
        self.takes, self.stills = takes, stills
        self.random = np.random.default_rng(seed)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def between(self, low: float, high: float) -> float:
        """Even on a logarithmic scale."""
        return float(np.exp(self.random.uniform(np.log(low), np.log(high))))

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def edit(self, shot_count: int, shortest: int) -> Edit:
        pace = self.pick([20, 60, 100, 160]) + 3 * shortest
        joins = [(None, 0), *(self.join() for _ in range(shot_count - 1)), (None, 0)]
        bars = (self.pick([0, 0, 0, 0, 9]), self.pick([0, 0, 0, 0, 0, 16, 43]))
        logo = self.chance(0.2) and self.caption()
        mood = self.grade() if self.chance(0.25) else None
        deck = self.colour() if self.chance(0.06) else None  # slides on one background
        shots, source = [], None
        for (mix, overlap), (_, overlap_out) in pairwise(joins):
            length = overlap + round(self.between(shortest, pace)) + overlap_out
            if deck or self.chance(0.08):
                card = self.card(deck or self.colour(), plain=not deck and self.chance(0.4))
                source, footage = None, lambda step, card=card: card.copy()
                effects = [self.caption(self.random.integers(length))] if self.chance(0.2) else []
            else:
                same_scene = source is not None and self.chance(0.08 if overlap else 0.2)
                take = source if same_scene else self.source()
                source, footage = None if same_scene else take, self.footage(take, length, close_up=same_scene)
                effects = [mood or self.grade(), *self.incidents(length), *([logo] if logo else [])]
            shots.append(Shot(length, partial(_render, footage, effects, bars), mix, overlap))
        return Edit(shots)

    def source(self) -> np.ndarray:
        return self.pick(self.takes) if self.chance(0.7) else self.pick(self.stills)[None]

    def colour(self) -> list[int]:
        mixed, pure = self.random.integers(256, size=3), self.random.choice([0, 128, 255], 3)
        return list(map(int, self.pick([mixed, mixed, pure, pure, [255] * 3, [0] * 3])))

    def card(self, background: list[int], *, plain: bool) -> Picture:
        """A title or a slide."""
        card = np.full((HEIGHT * 4, WIDTH * 4, 3), background, np.uint8)
        if not plain or max(background) < 60:
            ink, lines = [(level + 128) % 256 for level in self.colour()], self.random.integers(1, 8)
            ink = ink if abs(np.mean(ink) - np.mean(background)) > 70 else [255 * int(np.mean(background) < 128)] * 3
            size, top = self.between(0.6, 1) * (2 if lines < 3 else 1), self.random.integers(50, 290 - 32 * lines)
            for line in range(lines):
                text = "".join(self.random.choice(list("etaoin shrdlu EMW"), self.random.integers(10, 40)))
                cv2.putText(card, text, (40, int(top + line * 34 * size)), cv2.FONT_HERSHEY_SIMPLEX, size, ink, 2)
        return cv2.resize(card, (WIDTH, HEIGHT), interpolation=self.pick([cv2.INTER_NEAREST, cv2.INTER_AREA]))

    def footage(self, take: np.ndarray, length: int, *, close_up: bool = False):
        """The take at some speed, through a camera that may pan, zoom, shake or swing."""
        normal, steps = self.random.normal, np.arange(length)
        speed = self.pick([1, 1, 1, 1, -1, 0.5, 2, 3]) * (not self.chance(0.03))
        held = steps // (repeat := self.pick([1] * 12 + [2, 3])) * repeat  # animation repeats its frames
        places = np.abs((self.random.integers(len(take)) + held * speed) % max(2 * len(take) - 2, 1) - len(take) + 1)
        zoom = np.full(length, self.between(1.6, 2.5) if close_up else self.between(1, 1.3))
        centre = np.tile(normal(0, 0.3, 2) * (1 - 1 / zoom[0]), (length, 1))
        if self.chance(0.7 if len(take) == 1 else 0.25):
            zoom = zoom * np.exp(np.abs(self.between(0.001, 0.025) * (held - self.pick([0, length])))).clip(max=3)
            centre = centre + np.outer(held - length / 2, normal(0, self.between(0.0005, 0.02), 2))
        if self.chance(0.1):
            centre = centre + np.cumsum(normal(0, self.between(0.003, 0.03), (length, 2)), axis=0)
        if self.chance(0.08):
            swing = np.tanh((steps - self.pick(steps)) / self.between(2.5, 10))
            centre = centre + np.outer(swing, normal(0, 0.25, 2))
        flip = self.pick([1, -1])

        def picture(step: int) -> Picture:
            source = take[int(places[step])]
            size = np.array(source.shape[1::-1])
            scale = size / (WIDTH * flip, HEIGHT) / zoom[step]
            corner = size * (0.5 + centre[step]) - scale * (WIDTH / 2, HEIGHT / 2)
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            matrix = np.column_stack([np.diag(scale), corner])
            return cv2.warpAffine(source, matrix, (WIDTH, HEIGHT), flags=flags, borderMode=cv2.BORDER_REFLECT)

        return picture

    def grade(self):
        """Dark, pale, grey or tinted."""
        saturation = self.pick([1, 1, 1, 0, 0.5, 1.5])
        gain = self.pick([1, 1, 1, 1, 1.3, 0.6, 0.3]) * np.exp(self.random.normal(0, 0.08, (3, 1)))
        lift = self.pick([0, 0, 0, -40, 200 * max(1 - gain.mean(), 0)])
        matrix = np.column_stack([gain * (saturation * np.eye(3) + (1 - saturation) / 3), np.full(3, lift)])
        return lambda picture, step: cv2.transform(picture, matrix)

    def incidents(self, length: int) -> list:
        """Changes within a shot."""
        steps = np.arange(length)
        effects = []
        if length > 16 and self.chance(0.2):
            flashes = np.zeros(length)
            for start in self.random.integers(4, length - 8, self.pick([1, 1, 1, 2, 5])):
                shape = self.pick([[1], [1], [1, 1], [1, 1, 1], [1, 0.5, 0.2], [0.4, 1, 0.6, 0.3]])
                flashes[start : start + len(shape)] = np.multiply(shape, self.between(0.2, 1.5))
            gain, lift = self.pick([(0, 255), (2, 0), (1, 100)])
            effects.append(lambda picture, step: _lit(picture, 1 + gain * flashes[step], lift * flashes[step]))
        if self.chance(0.15):  # exposure drifts, or a light comes on
            change = np.tanh((steps - self.pick(steps)) / self.between(0.5, 20)) * self.random.uniform(-0.3, 0.3)
            effects.append(lambda picture, step: _lit(picture, np.exp(change[step]), 0))
        if self.chance(0.04):
            flicker = np.exp(self.random.normal(0, self.between(0.03, 0.2), length))
            effects.append(lambda picture, step: _lit(picture, flicker[step], 0))
        if self.chance(0.06):  # focus is lost and found
            blur = self.between(0.7, 3) * np.exp(-(((steps - self.pick(steps)) / self.between(4, 20)) ** 2)) + 0.01
            effects.append(lambda picture, step: cv2.GaussianBlur(picture, (0, 0), blur[step]))
        if self.chance(0.2):
            effects.append(self.caption(self.pick(steps), self.pick([1, 1, 8, 15])))
        if self.chance(0.15):
            effects.append(self.passer_by(length))
        return effects

    def caption(self, start: int = -1, fade_frames: int = 1):
        height, width = self.random.integers(6, 20), self.random.integers(20, WIDTH)
        top, left = self.random.integers(HEIGHT - height), self.random.integers(WIDTH - width + 1)
        area = np.s_[top : top + height, left : left + width]
        ink = _lit(self.pick(self.stills)[:height, :width], self.pick([0.2, 1]), self.pick([0, 150]))

        def draw(picture: Picture, step: int) -> Picture:
            opacity = min(max((step - start) / fade_frames, 0), 1)
            picture[area] = cv2.addWeighted(picture[area], 1 - opacity, ink, opacity, 0)
            return picture

        return draw

    def passer_by(self, length: int):
        """Something crosses close to the camera."""
        skin = _lit(self.pick(self.stills)[:HEIGHT, :WIDTH], self.pick([0.3, 1]), 0)
        speed, when = self.between(2, 20) * self.pick([1, -1]), self.random.integers(length)
        axes = (int(self.between(10, 45)), int(self.between(20, 70)))

        def draw(picture: Picture, step: int) -> Picture:
            shift = int(speed * (step - when))
            mask = np.zeros((HEIGHT, WIDTH), np.uint8)
            cv2.ellipse(mask, (WIDTH // 2 + shift, HEIGHT * 2 // 3), axes, 0, 0, 360, 1, -1)
            return cv2.copyTo(np.roll(skin, shift, axis=1), mask, picture)

        return draw

    def join(self) -> tuple[Mix | None, int]:
        kind, frames = self.random.random(), round(self.between(6, 66))
        if kind < 0.45:
            return None, 0
        if kind < 0.5:  # a change of frame rate blends the frames at a cut
            return dissolve, self.pick([1, 1, 2, 3, 4])
        if kind < 0.8:
            return self.pick([dissolve] * 5 + [_eased, _eased, _in_linear_light, _blurred]), frames
        if kind < 0.94:
            out, hold = self.pick([(0.5, 0), (0.5, 0), (0.4, 0.2), (0.2, 0), (0.2, 0.1), (0.7, 0.1), (1, 0), (0, 0)])
            return partial(fade, level=self.pick([0, 0, 0, 255]), out=out, hold=hold), max(frames, 10)
        return partial(_wipe, axis=self.pick([0, 1, 1]), push=self.chance(0.3)), min(frames, 30)


def _render(footage, effects, bars: tuple[int, int], step: int) -> Picture:
    picture = footage(step)
    for effect in effects:
        picture = effect(picture, step)
    top, left = bars
    picture[:top] = picture[HEIGHT - top :] = picture[:, :left] = picture[:, WIDTH - left :] = 0
    return picture


def _lit(picture: Picture, gain: float, lift: float) -> Picture:
    return cv2.convertScaleAbs(picture, alpha=gain, beta=lift)


def _eased(old: Picture, new: Picture, progress: float) -> Picture:
    return dissolve(old, new, progress**2 * (3 - 2 * progress))


def _in_linear_light(old: Picture, new: Picture, progress: float) -> Picture:
    return np.sqrt(dissolve(old**2, new**2, progress))


def _blurred(old: Picture, new: Picture, progress: float) -> Picture:
    return cv2.GaussianBlur(_eased(old, new, progress), (0, 0), 12 * progress * (1 - progress))


def _wipe(old: Picture, new: Picture, progress: float, axis: int, push: bool) -> Picture:
    edge = round(progress * old.shape[axis])
    parts = [np.split(new, [edge], axis)[0], np.split(old, [edge], axis)[1]]
    return np.concatenate(parts[::-1] if push else parts, axis)
